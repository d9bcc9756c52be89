import type { CopyCounts } from '../../domain/upkeep/job';
import { copy } from '../../infrastructure/database/copy';
import type { Database } from '../../infrastructure/database/database';
import { location, schemaName } from '../input/options';
import { fields, parse } from '../input/parse';
import { jobOptions } from '../input/values';
import type { FoldGateOptions } from '../options';
import type { JobOptions } from './upkeep';

export type Destination = Pick<FoldGateOptions, 'database' | 'schema'>;

export interface Copying {
  /** An exact copy of one moment, into an empty database on either engine. */
  copyTo(destination: Destination, options?: JobOptions): Promise<CopyCounts>;
}

const destination = fields({ database: location, schema: schemaName });

export function copying(database: Database): Copying {
  return {
    copyTo: (given, options = {}) =>
      copy(
        database,
        parse(destination, given, ['destination'], 'INVALID_CONFIG'),
        parse(jobOptions, options, ['options']).onProgress,
      ),
  };
}
