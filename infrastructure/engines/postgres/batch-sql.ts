import { sql } from 'kysely';
import type { Input } from '../../sql/connection';
import type { BatchShape, BatchSql } from '../../sql/engine';
import { IS_IN_UNIT } from './transaction-sql';

const ARRAY_TYPES = { text: 'text[]', integer: 'int8[]', real: 'float8[]' };

const ids = (names: readonly string[]) => sql.join(names.map((name) => sql.id(name)));
const names = ({ columns }: BatchShape) => ids(columns.map(({ name }) => name));

function unnest({ columns }: BatchShape) {
  const arrays = columns.map(({ type }, index) => `$${index + 1}::${ARRAY_TYPES[type]}`);
  return sql.raw(`unnest(${arrays.join(', ')})`);
}

function columnsOf(inputs: readonly Input[]): Input {
  return inputs[0]!.map((_, column) => inputs.map((input) => input[column]));
}

/** One statement for all inputs, each column an array. Its rows come back in the inputs' order. */
export const batchSql: BatchSql = {
  selectEach(shape, lookup) {
    // Named apart from the table's columns, so that the lookup needs no qualifiers.
    const aliases = shape.columns.map(({ name }) => `input_${name}`);
    const found = lookup(aliases.map((alias) => sql.id(alias).$castTo<never>()));
    return sql`select found.* from ${unnest(shape)} with ordinality as input (${ids(aliases)}, input_order) left join lateral ${found} as found on true order by input_order`;
  },

  // With "= any" and no statistics yet, the planner reads a whole index range and filters it.
  selectAny(column, list, lookup) {
    const found = lookup(sql`${sql.ref(column)} = wanted`).limit(sql.lit(1));
    return sql`select found.* from unnest(${list}::text[]) as wanted, lateral ${found} as found`;
  },

  insertEach(shape) {
    const returning = shape.columns.some(({ name }) => name === 'seq') ? sql`` : sql`returning seq`;
    return sql`insert into ${shape.table} (${names(shape)}) select * from ${unnest(shape)} ${returning}`;
  },

  updateEach(shape) {
    const assigned = shape.columns
      .slice(0, -1)
      .map(({ name }) => sql`${sql.id(name)} = ${sql.id('input', name)}`);
    // The second condition keeps a plan that was made for a tiny table from reading all of a large one.
    const seqs = sql.raw(`$${shape.columns.length}::int8[]`);
    return sql`update ${shape.table} as target set ${sql.join(assigned)} from ${unnest(shape)} as input (${names(shape)}) where target.seq = input.seq and target.seq = any(${seqs})`;
  },

  // FOR UPDATE locks nothing where there is no row yet. An upsert locks the row either way.
  lockEach: (shape, selected) =>
    sql`insert into ${shape.table} as target (${names(shape)}) select * from ${unnest(shape)} where ${sql.raw(IS_IN_UNIT)} on conflict (${names(shape)}) do update set seq = target.seq returning ${ids(selected)}`,

  // A sequence never goes back, so it needs no floor.
  reserveSeqs: ({ table, other, from }) =>
    sql`select nextval((select pg_get_serial_sequence(${sql.lit(table)}, 'seq')::regclass)), ${other} from generate_series(1, $1::int), ${from}`,

  forUpdate: sql`for update`,
  parameter: (position) => sql.raw<never>(`$${position}`),
  isAnyOf: (column, list) => sql`${sql.ref(column)} = any(${list})`,
  listOf: (values) => values,

  async queryEach(query, text, inputs) {
    const rows = await query(text, columnsOf(inputs));
    // A lookup that found nothing left a row of nulls. No statement selects a null first.
    return rows.map((row) => (row[0] === null ? undefined : row));
  },
};
