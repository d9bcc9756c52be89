import type { Unit } from '../../domain/ports/sql-access';
import type { Session } from '../sql/session';
import { Claims } from './claims';
import { Examples } from './examples';
import { Holdings } from './holdings';
import { Keys } from './keys';
import { Links } from './links';
import { Log } from './log';
import { MemoryRows } from './memories';
import { Moves } from './moves';
import { Pins } from './pins';
import { Queries } from './queries';
import { Remainders } from './remainders';
import { Reports } from './reports';
import { Requests } from './requests';
import { Settings } from './settings';
import { Votes } from './votes';

export function repositoriesOf(session: Session): Unit {
  return {
    keys: new Keys(session),
    log: new Log(session),
    memories: new MemoryRows(session),
    holdings: new Holdings(session),
    votes: new Votes(session),
    claims: new Claims(session),
    requests: new Requests(session),
    queries: new Queries(session),
    examples: new Examples(session),
    moves: new Moves(session),
    pins: new Pins(session),
    remainders: new Remainders(session),
    settings: new Settings(session),
    links: new Links(session),
    reports: new Reports(session),
  };
}
