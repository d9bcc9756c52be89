import type { Unit } from '../../domain/ports/sql-access';
import type { Session } from '../sql/session';
import { Claims } from './claims';
import { Keys } from './keys';
import { Log } from './log';
import { Remainders } from './remainders';
import { Serves } from './serves';
import { Settings } from './settings';

export function repositoriesOf(session: Session): Unit {
  return {
    keys: new Keys(session),
    log: new Log(session),
    claims: new Claims(session),
    serves: new Serves(session),
    remainders: new Remainders(session),
    settings: new Settings(session),
  };
}
