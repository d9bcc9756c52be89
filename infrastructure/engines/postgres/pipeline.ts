import { hash } from 'node:crypto';
import type { Client, Connection, FieldDef, Query, QueryConfig } from 'pg';
import { rowMaker } from '../../sql/accessors';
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

type RowReader = (texts: (string | null)[]) => object;

/** The statements that a connection has prepared, by their text. One that gives rows has a reader. */
export type Prepared = Map<string, RowReader | undefined>;

export interface PipelineResult {
  /** The rows of each statement that succeeded. */
  readonly answers: object[][];
  /** What stopped the next statement. If it is `certain`, none behind that one has run. */
  readonly failure?: { readonly error: unknown; readonly certain: boolean };
}

/**
 * Sends statements in one round trip, as a custom query of `pg`'s, which any of its clients takes.
 * The server skips all that follow a failed one. Without `prepared`, none stays prepared.
 */
export function pipeline(
  client: Client,
  statements: readonly BoundSql[],
  prepared?: Prepared,
): Promise<PipelineResult> {
  return new Promise((resolve) => {
    const answers: object[][] = [];
    let rows: object[] = [];
    let described: RowReader | undefined;
    const reader = () => (described ??= prepared?.get(statements[answers.length]!.text));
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
      handleRowDescription: ({ fields }: { fields: FieldDef[] }) => (described = readerOf(fields)),
      handleDataRow: ({ fields }: { fields: (string | null)[] }) => rows.push(reader()!(fields)),
      handleCommandComplete() {
        prepared?.set(statements[answers.length]!.text, reader());
        answers.push(rows);
        [rows, described] = [[], undefined];
      },
      callback: (error: unknown) =>
        resolve({ answers, failure: error ? { error, certain: !mayHaveGoneOn(error) } : unsent }),
    };
    // A client in pipeline mode takes only instances of its own class. The text is for tracers.
    const { Query } = client.constructor as unknown as {
      Query: new (config: QueryConfig) => Query;
    };
    // With a name, even an empty one, OpenTelemetry does not replace the query with a commented copy.
    client.query(Object.assign(new Query({ name: '', text: statements.at(-1)!.text }), handlers));
  });
}

function write(connection: Connection, { text, runs }: BoundSql, prepared?: Prepared): void {
  const name = prepared ? nameOf(text) : '';
  const isNew = !prepared?.has(text);
  if (isNew) {
    // An earlier try may have prepared it and then failed.
    if (prepared) connection.close({ type: 'S', name }, true);
    connection.parse({ name, text, types: [] }, true);
  }
  const values = (runs[0] as (string | number | null)[]).map((value) => value?.toString() ?? null);
  connection.bind({ statement: name, values }, true);
  if (isNew) connection.describe({ type: 'P' }, true);
  connection.execute({}, true);
}

function readerOf(columns: readonly FieldDef[]): RowReader {
  const rowOf = rowMaker(columns.map(({ name }) => name));
  const isNumber = columns.map(({ dataTypeID }) => NUMBER_TYPES.has(dataTypeID));
  return (texts) =>
    rowOf(texts.map((text, index) => (text !== null && isNumber[index] ? Number(text) : text)));
}
