import { hash } from 'node:crypto';
import type { Client, QueryResult } from 'pg';
import type { BoundSql, Connection } from '../../sql/driver';
import { memoized } from '../../sql/memoized';
import { Turns } from '../../sql/turns';
import type { PgClient } from './host-pg';

/** int8, int4, float8 and numeric. Stated for each query, since the global parsers are the host's. */
const NUMBER_TYPES = new Set([20, 23, 701, 1700]);
const types = {
  getTypeParser: (type: number) => (NUMBER_TYPES.has(type) ? Number : String),
};

/** Named after its text, so that a name means the same on every connection behind a pooler. */
const nameOf = memoized((sql: string) => `foldgate_${hash('sha1', sql)}`);

/** A `pg` client. One in pipeline mode gets statements without waiting in between. */
export class ClientConnection implements Connection {
  private readonly client: Client & { pipeline?: boolean };
  private readonly turns = new Turns();

  /** On a host's client nothing stays prepared, since its pooler may not allow that. */
  constructor(
    client: PgClient,
    private readonly prepares: boolean,
  ) {
    this.client = client as Client;
  }

  run(sql: BoundSql): Promise<object[]> {
    return this.client.pipeline ? this.send(sql) : this.turns.take(() => this.send(sql));
  }

  private async send({ text, runs: [values = []] }: BoundSql): Promise<object[]> {
    const name = this.prepares && values.length > 0 ? nameOf(text) : undefined;
    // Text with several statements gives a list of results, and no caller wants their rows.
    const { rows = [] }: Partial<QueryResult<object>> = await this.client.query({
      name,
      text,
      values: values as unknown[],
      types,
    });
    return rows;
  }
}
