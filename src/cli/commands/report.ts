import type { Proportion, VariantReport } from '../../index';
import { openGate, type CommonOptions } from '../open-gate';
import { withProgress } from '../progress';
import { printTable, shortened } from '../tables';
import { plain, print, printJson, quoted } from '../terminal';
import { periodOf, type PeriodOptions } from '../time-arguments';

const percent = (share: number) => (100 * share).toFixed(1);
const withInterval = ({ share, low, high }: Proportion) =>
  share === null ? '-' : `${percent(share)}% (${percent(low)} to ${percent(high)})`;

const ROWS: Record<string, (variant: VariantReport) => string | number> = {
  variant: ({ variant }) => shortened(variant ?? '(none)'),
  requests: ({ requests }) => requests,
  'something used': ({ used }) => withInterval(used),
  'first target used': ({ firstUsed }) => withInterval(firstUsed),
  'votes up': ({ votes }) => votes.up,
  'votes down': ({ votes }) => votes.down,
  'share up': ({ votes }) => withInterval(votes),
};

export async function report(
  options: CommonOptions & PeriodOptions & { namespace?: string; profile?: string },
): Promise<void> {
  const { namespace = 'default', profile: profileId } = options;
  const period = periodOf(options);
  await using gate = await openGate(options);
  const found = await withProgress((onProgress) =>
    gate.report({ namespace, profileId, ...period, onProgress }),
  );
  if (options.json) return printJson(found);

  const { variants, clampedActors } = found;
  if (variants.length === 0) print(plain(`No request in namespace ${quoted(namespace)} matches.`));
  else {
    printTable(Object.entries(ROWS).map(([name, cellOf]) => [name, ...variants.map(cellOf)]));
    print('In brackets is the 95% interval.');
  }
  if (clampedActors.length === 0) return;
  print('');
  printTable([
    ['actor', 'clamped events'],
    ...clampedActors.map(({ actorId, clamped }) => [actorId, clamped]),
  ]);
}
