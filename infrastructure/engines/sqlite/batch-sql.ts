import { sql } from 'kysely';
import {
  ONE_ROW,
  Placeholder,
  type AnySelect,
  type BatchSql,
  type Shape,
  type Values,
} from '../../sql/engine';

const placeholder = (name: string) => sql.val(new Placeholder(name));
const namesOf = ({ columns }: Shape) => sql.join(columns.map(({ name }) => sql.id(name)));

/** Inputs that are only compared travel as one JSON text, so that one statement serves them all. */
const inputs = sql`(select key as input, value from json_each(${placeholder('inputs')}))`.as(
  'inputs',
);
/** An input with one value is not put in a list, since unpacking that costs as much as finding the row. */
const inputAt = ({ columns }: Shape, index: number) =>
  columns.length === 1 ? sql`inputs.value` : sql`inputs.value ->> ${sql.lit(index)}`;
const asJson =
  ({ columns }: Shape) =>
  (rows: readonly Values[]) => {
    const valuesOf = (row: Values) =>
      columns.length === 1 ? row[columns[0]!.name] : columns.map(({ name }) => row[name]);
    return [{ inputs: JSON.stringify(rows.map(valuesOf)) }];
  };

/** Rows are written by running a statement for each, which is faster than passing them as JSON. */
const oneByOne = (rows: readonly Values[]) => rows;

export const batchSql: BatchSql = {
  // A unit holds the whole database, so no row needs a lock of its own.
  lookup(shape, select, { extra = [] }) {
    const { db, table, columns, isOneRow } = shape;
    const source = (table ?? ONE_ROW) as string;
    const all = { ...shape, columns: [...columns, ...extra] };
    const names = all.columns.map(({ name }) => name);
    const valueOf = (name: string) =>
      isOneRow ? placeholder(name) : inputAt(all, names.indexOf(name));
    const from = isOneRow
      ? db.selectFrom(source).select(sql.lit(0).as('input'))
      : (table ? db.selectFrom(inputs).crossJoin(table) : db.selectFrom(inputs)).select('input');
    const matching = columns.reduce(
      (query, { name }) => query.where(sql.ref(`${table}.${name}`), '=', valueOf(name)),
      from as AnySelect,
    );
    // A subquery comes in brackets, which a whole statement may not.
    return {
      sql: sql`select * from ${select(matching, valueOf)}`,
      runsOf: isOneRow ? oneByOne : asJson(all),
    };
  },

  insert: (shape) => ({
    sql: sql`insert into ${shape.quoted} (${namesOf(shape)}) values (${sql.join(shape.columns.map(({ name }) => placeholder(name)))})`,
    runsOf: oneByOne,
    oneMoreRun: `, (${shape.columns.map(() => '?').join()})`,
  }),

  update(shape) {
    const assignments = shape.columns
      .filter(({ name }) => name !== 'seq')
      .map(({ name }) => sql`${sql.id(name)} = ${placeholder(name)}`);
    return {
      sql: sql`update ${shape.quoted} set ${sql.join(assignments)} where seq = ${placeholder('seq')}`,
      runsOf: oneByOne,
    };
  },

  reserve(table, name, { count, floor }) {
    const ever = sql`select seq from sqlite_sequence where name = ${sql.lit(name.replaceAll('"', ''))}`;
    return sql`select used + 1 as first, used + ${count} as last from (select max(${floor}, coalesce((${ever}), (select max(seq) from ${table}), 0)) as used)`;
  },

  isAmong: (column, select) => sql`${sql.id(column)} in (${select})`,
  itemsOf: (text) => sql`json_each(${text})`,

  joined: (value) => sql`group_concat(${value})`,
};
