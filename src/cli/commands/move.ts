import { hash } from 'node:crypto';
import { FoldGateError, type MoveCounts } from '../../index';
import { badData, CliError } from '../cli-error';
import { readMoves } from '../moves-file';
import { openGate, type CommonOptions } from '../open-gate';
import { withProgress } from '../progress';
import { listed } from '../tables';
import { print, printError, printJson, quoted } from '../terminal';

interface ScopeOptions extends CommonOptions {
  namespace?: string;
  profile?: string;
}

export async function move(
  path: string,
  options: ScopeOptions & { id?: string; encoding: string },
): Promise<void> {
  const { namespace, profile: profileId } = options;
  const refusal = (why: string) => badData(`Nothing was moved from ${quoted(path)}.\n${why}`);
  const { moves, places } = await readMoves(path, options.encoding).catch((error: unknown) => {
    throw error instanceof CliError && error.exitCode === 1 ? refusal(error.message) : error;
  });
  // By default the same moves are applied only once. Applying a to b and b to c twice would move
  // a's feedback on to c.
  const pairs = moves.flatMap(({ from, to }) => to.map((target) => JSON.stringify([from, target])));
  const id = options.id ?? hash('sha256', JSON.stringify([profileId, ...new Set(pairs.sort())]));

  await using gate = await openGate(options);
  const counts = await withProgress((onProgress) =>
    gate.move({ namespace, profileId, id, moves, onProgress }),
  ).catch((error: unknown) => {
    if (!(error instanceof FoldGateError) || error.index === undefined) throw error;
    throw refusal(`${places[error.index]}: ${error.message.replace(/^moves\[\d+\]\./, '')}`);
  });
  const named = new Set(moves.map(({ from }) => from)).size;
  if (counts.applied && counts.keys < named)
    printError(
      `Some of the ${named} old targets had no feedback left to move. Ids must match exactly.`,
    );
  if (options.json) printJson(counts);
  else if (!counts.applied)
    print('These moves were applied before. To apply them again, give a new --id.');
  else printMoved(counts, `, and ${listed({ events: counts.events })} moved`);
}

export async function reset(options: ScopeOptions & { target: string[] }): Promise<void> {
  const { namespace, profile: profileId, target: targetIds } = options;
  await using gate = await openGate(options);
  const counts = await withProgress((onProgress) =>
    gate.reset({ namespace, profileId, targetIds, onProgress }),
  );
  if (options.json) printJson(counts);
  else printMoved(counts);
}

function printMoved({ keys, events }: MoveCounts, more = ''): void {
  if (keys + events === 0) print('None of those targets had feedback.');
  else print(`${listed({ keys })} started afresh${more}.`);
}
