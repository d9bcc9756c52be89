import { sql, type Expression } from 'kysely';
import type { Compiler } from './compiler';
import type { Session } from './session';
import { prepared, type Inputs } from './statements';
import type { TableName } from './tables';

/** Gives at least `count` rising numbers for new rows of the table, all above `floor`. */
export function reservation(
  table: TableName,
  floorOf: (compiler: Compiler) => Expression<number> = () => sql.lit(0),
) {
  const select = prepared((compiler, { count }: Inputs<{ count: number }>) =>
    compiler.engine.batch.reserve(compiler.table(table), compiler.nameOf(table), {
      count,
      floor: floorOf(compiler),
    }),
  );
  return async (session: Session, count: number): Promise<number[]> => {
    const numbers: number[] = [];
    for (const { first, last } of count > 0 ? await session.send(select({ count })) : [])
      for (let seq = first; seq <= last; seq++) numbers.push(seq);
    return numbers;
  };
}
