import { sql } from 'kysely';
import type { BatchShape, BatchSql } from '../../sql/engine';

const parameter = sql<never>`?`;
const names = ({ columns }: BatchShape) => columns.map(({ name }) => sql.id(name));
const equalities = (shape: BatchShape) => names(shape).map((name) => sql`${name} = ?`);

/** A statement for one input, run once for each. In process, that beats any multi-row form. */
export const batchSql: BatchSql = {
  // A subquery comes in brackets, which a whole statement may not.
  selectEach: (shape, lookup) => sql`select * from ${lookup(shape.columns.map(() => parameter))}`,

  selectAny: (column, list, lookup) => sql`select * from ${lookup(batchSql.isAnyOf(column, list))}`,

  insertEach: (shape) =>
    sql`insert into ${shape.table} (${sql.join(names(shape))}) values (${sql.join(shape.columns.map(() => parameter))})`,

  updateEach(shape) {
    const assignments = equalities(shape);
    const condition = assignments.pop();
    return sql`update ${shape.table} set ${sql.join(assignments)} where ${condition}`;
  },

  lockEach: (shape, selected) =>
    sql`select ${sql.join(selected.map((name) => sql.id(name)))} from ${shape.table} where ${sql.join(equalities(shape), sql` and `)}`,

  reserveSeqs: ({ table, floor, other, from }) =>
    sql`select ? + max(${floor}, coalesce((select max(seq) from ${sql.raw(table)}), 0)) as last, ${other} from ${from}`,

  forUpdate: sql``,
  parameter: () => parameter,
  isAnyOf: (column, list) => sql`${sql.ref(column)} in (select value from json_each(${list}))`,
  listOf: (values) => JSON.stringify(values),

  async queryEach(query, text, inputs) {
    const rows = [];
    for (const input of inputs) rows.push((await query(text, input))[0]);
    return rows;
  },
};
