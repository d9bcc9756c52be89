import type { Proportion, TrustReport, VariantReport } from '../../index';
import { gainSentence } from '../gain-sentence';
import { openGate, type CommonOptions } from '../open-gate';
import { withProgress } from '../progress';
import { noneMatches, scopeOf, type ScopeOptions } from '../scope';
import { printTable, shortened } from '../tables';
import { print, printJson } from '../terminal';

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

const FEEDBACK: Record<keyof TrustReport['worth'], string> = {
  use: 'a use, for the same question',
  negative: 'being passed over, for the same question',
  vote: 'a confirmed vote, for the same question',
  unconfirmedVote: 'an unconfirmed one',
  answerVote: 'a vote on an answer of five targets',
  generalUse: 'a use with no query',
  generalVote: 'a vote with no query',
};

function printTrust({ requests, retriever, worth }: TrustReport): void {
  print(
    requests === 0
      ? '\nTrust is as cautious as at the start. It learns from show(), once something shown is used.'
      : `\nTrust was learnt from ${requests} ${requests === 1 ? 'request' : 'requests'}. The retriever's order counts ${retriever.toFixed(2)} times as much as at the start.`,
  );
  printTable([
    ['feedback', 'worth'],
    ...Object.entries(worth).map(([name, times]) => [
      FEEDBACK[name as keyof typeof worth],
      times.toFixed(2),
    ]),
  ]);
  print('A worth above 1 is enough to swap the first two of evenly spaced scores.');
}

export async function report(options: CommonOptions & ScopeOptions): Promise<void> {
  const scope = scopeOf(options);
  await using gate = await openGate(options);
  const found = await withProgress((onProgress) => gate.report({ ...scope, onProgress }));
  if (options.json) return printJson(found);

  const { gain, variants, clampedActors, trust } = found;
  if (variants.length === 0) print(noneMatches('request', options));
  else {
    print(`${gainSentence(gain)}\n`);
    printTable(Object.entries(ROWS).map(([name, cellOf]) => [name, ...variants.map(cellOf)]));
    print('In brackets is the 95% interval.');
  }
  if (trust) printTrust(trust);
  if (clampedActors.length === 0) return;
  print('');
  printTable([
    ['actor', 'clamped events'],
    ...clampedActors.map(({ actorId, clamped }) => [actorId, clamped]),
  ]);
}
