import { engineOf, migrationSql, type MigrationOptions } from '../../index';
import { badUsage } from '../cli-error';
import { openGate, readPolicy, type CommonOptions } from '../open-gate';
import { print, printJson } from '../terminal';

interface MigrateOptions extends Partial<CommonOptions> {
  print?: boolean;
  from?: number;
  engine?: MigrationOptions['engine'];
  policy?: string;
}

export async function migrate(options: MigrateOptions): Promise<void> {
  const { db, schema } = options;
  const policy = await readPolicy(options.policy);
  if (options.print) {
    const engine = options.engine ?? engineOf(db ?? '');
    const sql = migrationSql({ engine, schema, policy, from: options.from });
    return options.json ? printJson({ sql }) : print(sql.trimEnd());
  }
  if (db === undefined) throw badUsage('Give --db, or --print to see the SQL.');
  await using gate = await openGate({ db, schema }, { migrate: true, policy });
  if (options.json) printJson({ policy: gate.policy });
  else print('The schema is up to date.');
}
