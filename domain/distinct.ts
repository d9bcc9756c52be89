/** One item for each identity. */
export function distinct<Item>(items: readonly Item[], identityOf: (item: Item) => string): Item[] {
  return [...new Map(items.map((item) => [identityOf(item), item])).values()];
}
