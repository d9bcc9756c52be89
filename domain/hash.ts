/** A fast 32-bit hash. Its results are stored, so a change needs a migration. */
export function hashOf(text: string, seed = 0): number {
  let hash = Math.imul(seed + 1, 0x9e3779b1);
  for (let index = 0; index < text.length; index++) {
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x85ebca6b);
    hash ^= hash >>> 15;
  }
  return hash >>> 0;
}
