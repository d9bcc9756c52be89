import { hash } from 'node:crypto';
import type { Client, Connection, FieldDef, Query, QueryConfig } from 'pg';
import type { BoundSql } from '../../sql/driver';
import { memoized } from '../../sql/memoized';
import { mayHaveGoneOn } from './errors';

/** int8, int4, float8 and numeric. The client's own parsers are the host's, and may be anything. */
const NUMBER_TYPES = new Set([20, 23, 701, 1700]);

/**
 * A prepared statement is named by a hash of its text, so a name means the same on every connection
 * behind a pooler.
 */
const nameOf = memoized((sql: string) => `foldgate_${hash('sha1', sql)}`);

export interface PipelineResult {
  /** The rows of each statement that succeeded. */
  readonly answers: object[][];
  /** What stopped the next statement. If it is `certain`, none behind that one has run. */
  readonly failure?: { readonly error: unknown; readonly certain: boolean };
}

/**
 * Sends statements in one round trip, as a custom query of `pg`'s, which any of its clients takes.
 * The server skips all that follow a failed one. `prepared` holds the statements that this
 * connection has prepared. Without it, none stays prepared.
 */
export function pipeline(
  client: Client,
  statements: readonly BoundSql[],
  prepared?: Set<string>,
): Promise<PipelineResult> {
  return new Promise((resolve) => {
    const answers: object[][] = [];
    let rows: object[] = [];
    let columns: FieldDef[] = [];
    let unsent: PipelineResult['failure'];

    const handlers = {
      submit(connection: Connection) {
        connection.stream.cork?.();
        try {
          for (const statement of statements) write(connection, statement, prepared);
        } catch (error) {
          unsent = { error, certain: true };
        }
        connection.sync();
        connection.stream.uncork?.();
      },
      handleRowDescription: ({ fields }: { fields: FieldDef[] }) => (columns = fields),
      handleDataRow: ({ fields }: { fields: (string | null)[] }) =>
        rows.push(rowOf(columns, fields)),
      handleCommandComplete() {
        prepared?.add(statements[answers.length]!.text);
        answers.push(rows);
        rows = [];
      },
      callback: (error: unknown) =>
        resolve({ answers, failure: error ? { error, certain: !mayHaveGoneOn(error) } : unsent }),
    };
    // A client in pipeline mode takes only instances of its own class. The text is for tracers.
    const { Query } = client.constructor as unknown as {
      Query: new (config: QueryConfig) => Query;
    };
    client.query(Object.assign(new Query({ text: statements.at(-1)!.text }), handlers));
  });
}

function write(connection: Connection, { text, runs }: BoundSql, prepared?: Set<string>): void {
  const name = prepared ? nameOf(text) : '';
  if (!prepared?.has(text)) {
    // An earlier try may have prepared it and then failed.
    if (prepared) connection.close({ type: 'S', name }, true);
    connection.parse({ name, text, types: [] }, true);
  }
  const values = (runs[0] as (string | number | null)[]).map((value) => value?.toString() ?? null);
  connection.bind({ statement: name, values }, true);
  connection.describe({ type: 'P' }, true);
  connection.execute({}, true);
}

function rowOf(columns: readonly FieldDef[], texts: readonly (string | null)[]): object {
  const row: Record<string, unknown> = {};
  for (let index = 0; index < columns.length; index++) {
    const [{ name, dataTypeID }, text] = [columns[index]!, texts[index]];
    row[name] = text !== null && NUMBER_TYPES.has(dataTypeID) ? Number(text) : text;
  }
  return row;
}
