/** One item for each identity. */
export function distinct<Item>(items: readonly Item[], identityOf: (item: Item) => string): Item[] {
  return [...new Map(items.map((item) => [identityOf(item), item])).values()];
}

/** The items by a name that they share, each group in their order. `Map.groupBy` needs Node 21. */
export function grouped<Item, Name>(items: Iterable<Item>, nameOf: (item: Item) => Name) {
  const groups = new Map<Name, Item[]>();
  for (const item of items) {
    const name = nameOf(item);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name)!.push(item);
  }
  return groups;
}
