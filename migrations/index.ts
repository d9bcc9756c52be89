import { initial } from './0001-initial';
import { requests } from './0002-requests';
import { trust } from './0003-trust';
import { memories } from './0004-memory';
import type { Migration } from './migration';

/** A database's schema version is the number of these that it has had. */
export const MIGRATIONS: readonly Migration[] = [initial, requests, trust, memories];
