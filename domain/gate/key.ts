export const DEFAULT_NAMESPACE = 'default';

/** The profile id for a serve that had none. No caller can use it, because their ids are never empty. */
export const NO_PROFILE = '';

/** Stands in for the target of a vote on a request that showed nothing. */
export const NO_TARGET = '';

export interface Key {
  readonly namespace: string;
  readonly profileId: string;
  readonly targetId: string;
}

export type Profile = Omit<Key, 'targetId'>;

/** Ids hold no NUL, so different parts never give the same text. */
export function compositeId(first: string | number, second: string, third = ''): string {
  return `${first}\0${second}\0${third}`;
}

export function profileIdentity({ namespace, profileId }: Profile): string {
  return compositeId(namespace, profileId);
}

export function keyIdentity(key: Key): string {
  return compositeId(key.namespace, key.profileId, key.targetId);
}

/** The distinct keys among `items`, and for each item the position of its key. */
export function distinctKeys(items: readonly Key[]): { keys: Key[]; positions: number[] } {
  const keys: Key[] = [];
  const positionOf = new Map<string, number>();
  const positions = items.map((item) => {
    // Most batches have one profile, and joining texts would take longer than all the rest.
    const isOfFirstProfile =
      item.namespace === items[0]!.namespace && item.profileId === items[0]!.profileId;
    const identity = isOfFirstProfile ? item.targetId : keyIdentity(item);
    let position = positionOf.get(identity);
    if (position === undefined) {
      position = keys.push(item) - 1;
      positionOf.set(identity, position);
    }
    return position;
  });
  return { keys, positions };
}

/** A key as callers see it. */
export function publicKey({ namespace, profileId, targetId }: Key) {
  return { namespace, profileId: profileId === NO_PROFILE ? null : profileId, targetId };
}
