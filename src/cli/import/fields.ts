const OF_BOTH = [
  'profileId',
  'namespace',
  'at',
  'actorId',
  'query',
  'embedding',
  'requestId',
  'metadata',
] as const;
export const EVENT_FIELDS = [
  'targetId',
  'signal',
  'id',
  ...OF_BOTH,
  'askerId',
  'mode',
  'weight',
  'claim',
  'sharedBy',
  'queryErased',
  'moved',
  'sketch',
  'rankingOnly',
  'basePosition',
] as const;
export const REQUEST_FIELDS = ['shown', 'used', ...OF_BOTH] as const;
export type Field = (typeof EVENT_FIELDS | typeof REQUEST_FIELDS)[number];
