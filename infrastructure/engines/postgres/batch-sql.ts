import { sql } from 'kysely';
import { fieldGetter } from '../../sql/accessors';
import {
  ONE_ROW,
  Placeholder,
  type AnySelect,
  type BatchSql,
  type Shape,
  type Values,
} from '../../sql/engine';
import type { Column } from '../../sql/tables';

const namesOf = ({ columns }: Shape) => sql.join(columns.map(({ name }) => sql.id(name)));

const TYPES = { text: sql`text`, integer: sql`int8`, real: sql`float8` };

// Each column travels as one text that JSON.stringify made. Left to the driver, an array of strings
// that are full of quotes takes many times their size in memory.
function listOf({ name, type }: Column) {
  const text = sql`${new Placeholder(name)}::text`;
  if (type === 'text') return sql`json_array_elements_text(${text}::json)`;
  return sql`unnest(${text}::${TYPES[type]}[])`;
}

function encoded({ type }: Column, values: readonly unknown[]): string {
  const json = JSON.stringify(values);
  return type === 'text' ? json : `{${json.slice(1, -1)}}`;
}

const constantOf = (name: string) => `every ${name}`;

/**
 * A column with the same value in every row is sent as that value and an empty list, so that the
 * server parses it once. If all columns are like that, only their lists can give the number of rows.
 */
function parametersOf({ columns }: Shape, rows: readonly Values[]): Values {
  const lists = columns.map(({ name }) => rows.map(fieldGetter(name)));
  const varies = lists.map((values) => values.some((value) => value !== values[0]));
  const parameters: Record<string, unknown> = {};
  columns.forEach((column, index) => {
    const isList = varies[index] || !varies.includes(true);
    parameters[column.name] = encoded(column, isList ? lists[index]! : []);
    parameters[constantOf(column.name)] = isList ? null : lists[index]![0];
  });
  return parameters;
}

const byColumn = (shape: Shape) => (rows: readonly Values[]) =>
  shape.isOneRow ? rows : [parametersOf(shape, rows)];

/** The rows of a batch as a table. */
function given(shape: Shape) {
  const { columns, isOneRow } = shape;
  const values = columns.map(({ name, type }) =>
    isOneRow
      ? sql`${new Placeholder(name)}::${TYPES[type]}`
      : sql`coalesce(${sql.id(name)}, ${new Placeholder(constantOf(name))}::${TYPES[type]})`,
  );
  // "offset 0" hides a lone row's values from the planner, so that it plans as it does for many.
  // The lists are in a "select", where a short one is padded with nulls and none is first stored.
  const source = isOneRow
    ? sql`offset 0`
    : sql`from (select ${sql.join(columns.map(listOf))}) as lists (${namesOf(shape)})`;
  return sql`(select ${sql.join(values)} ${source}) as given (${namesOf(shape)})`;
}

const numbered = (shape: Shape) =>
  sql`select ${shape.isOneRow ? sql`0` : sql`row_number() over () - 1`} as input, * from ${given(shape)}`;

/** Everyone takes locks in this one order, which rules out deadlocks. */
const inLockOrder = ({ columns }: Shape) =>
  sql`order by ${sql.join(columns.map(({ name, type }) => sql`${sql.id('given', name)} ${sql.raw(type === 'text' ? 'collate "C"' : '')}`))}`;

/** "offset 0" makes the planner probe the index for each input, whatever it thinks of the table. */
const matching = ({ db, table, columns }: Shape) =>
  columns
    .reduce(
      (query, { name }) => query.where(sql.ref(`${table}.${name}`), '=', sql.id('given', name)),
      db.selectFrom(table ?? ONE_ROW) as AnySelect,
    )
    .offset(sql.lit(0));

export const batchSql: BatchSql = {
  lookup(shape, select, { lock, extra = [] }) {
    const all = { ...shape, columns: [...shape.columns, ...extra] };
    const rows = select(matching(shape), (name) => sql.id('given', name));
    const locked = lock === 'ifFree' ? rows.forUpdate().skipLocked() : rows.forUpdate();
    const [inputs, found] = lock
      ? [sql`${numbered(all)} ${inLockOrder(all)}`, locked]
      : [numbered(all), rows];
    return {
      sql: sql`select given.input, found.* from (${inputs}) as given, lateral ${found} as found`,
      runsOf: byColumn(all),
    };
  },

  insert: (shape) => ({
    sql: sql`insert into ${shape.quoted} (${namesOf(shape)}) select * from ${given(shape)}`,
    runsOf: byColumn(shape),
  }),

  // "on conflict" alone would use up a sequence number for every row that already exists.
  insertMissing: (shape) => ({
    sql: sql`insert into ${shape.quoted} (${namesOf(shape)}) select * from ${given(shape)} where not exists ${matching(shape).select('seq')} ${inLockOrder(shape)} on conflict (${namesOf(shape)}) do nothing`,
    runsOf: byColumn(shape),
  }),

  // INSERT has no SKIP LOCKED, so a block tries each row and catches its lock timeout. A block takes
  // no parameters, so the rows are handed to it in a setting.
  insertMissingIfFree(shape) {
    const missing = sql`select * from ${given(shape)} where not exists ${matching(shape).select('seq')} ${inLockOrder(shape)}`;
    const names = namesOf(shape);
    return [
      {
        sql: sql`select set_config('foldgate.missing', coalesce(json_agg(missing), '[]')::text, true) is null from (${missing}) as missing`,
        runsOf: byColumn(shape),
      },
      sql`do $$ declare missing json; begin for missing in select json_array_elements(current_setting('foldgate.missing')::json) loop begin insert into ${shape.quoted} (${names}) select ${names} from json_populate_record(null::${shape.quoted}, missing) on conflict do nothing; exception when lock_not_available then null; end; end loop; end $$`,
    ];
  },

  update(shape) {
    const assignments = shape.columns
      .filter(({ name }) => name !== 'seq')
      .map(({ name }) => sql`${sql.id(name)} = ${sql.id('given', name)}`);
    // This keeps a plan that was made for a tiny table from reading all of a large one.
    const isListed = shape.isOneRow
      ? sql`target.seq = ${new Placeholder('seq')}`
      : sql`target.seq = any(${new Placeholder('seq')}::text::int8[])`;
    return {
      sql: sql`update ${shape.quoted} as target set ${sql.join(assignments)} from ${given(shape)} where target.seq = given.seq and ${isListed}`,
      runsOf: byColumn(shape),
    };
  },

  // A sequence never goes back, so it needs no floor. Other writers' numbers may fall between ours.
  reserve: (_, name, { count }) =>
    sql`select min(seq) as first, max(seq) as last from (select place, nextval((select pg_get_serial_sequence(${sql.lit(name)}, 'seq')::regclass)) as seq from generate_series(1, ${count}::int) as place) as reserved group by seq - place order by first`,

  isAmong: (column, select) => sql`${sql.id(column)} = any(array(${select}))`,
  itemsOf: (text) => sql`jsonb_array_elements(${text}::jsonb)`,

  joined: (value) => sql`string_agg(${value}::text, ',')`,
};
