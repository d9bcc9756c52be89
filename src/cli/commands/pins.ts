import type { PinInput } from '../../index';
import { badData } from '../cli-error';
import { openGate, type CommonOptions } from '../open-gate';
import { isoTime, printTable, shortened } from '../tables';
import { plain, print, printJson, quoted } from '../terminal';

interface ScopeOptions extends CommonOptions {
  namespace?: string;
  profile?: string;
}
type PinOptions = ScopeOptions & { profile: string; target: string; query?: string };

const inputOf = ({ namespace, profile, target, query }: PinOptions): PinInput => ({
  namespace,
  profileId: profile,
  targetId: target,
  query,
});

const queriesOf = ({ query }: PinOptions) =>
  query === undefined ? 'every query' : `every query that has the words of ${quoted(query)}`;

export async function pin(options: PinOptions & { query: string }): Promise<void> {
  await using gate = await openGate(options);
  const result = await gate.pin({ ...inputOf(options), query: options.query });
  if (options.json) printJson(result);
  else print(plain(`${quoted(options.target)} is pinned for ${queriesOf(options)}.`));
}

export async function hide(options: PinOptions): Promise<void> {
  await using gate = await openGate(options);
  const result = await gate.hide(inputOf(options));
  if (options.json) printJson(result);
  else print(plain(`${quoted(options.target)} is hidden for ${queriesOf(options)}.`));
}

export async function unpin(options: PinOptions): Promise<void> {
  await using gate = await openGate(options);
  const result = await gate.unpin(inputOf(options));
  const [target, queries] = [quoted(options.target), queriesOf(options)];
  if (options.json) printJson(result);
  else if (result.removed > 0)
    print(plain(`${target} is no longer pinned or hidden for ${queries}.`));
  else
    throw badData(
      `${target} was not pinned or hidden for ${queries}. \`foldgate pins\` lists what is.`,
    );
}

export async function pins(options: ScopeOptions): Promise<void> {
  await using gate = await openGate(options);
  const found = await gate.pins({ namespace: options.namespace, profileId: options.profile });
  if (options.json) return printJson(found);
  if (found.length === 0) return print('Nothing is pinned or hidden.');
  printTable([
    ['profile', 'target', 'kind', 'query', 'since'],
    ...found.map(({ profileId, targetId, kind, query, at }) => [
      profileId,
      targetId,
      kind,
      query === null ? '(every query)' : shortened(query),
      isoTime(at),
    ]),
  ]);
}
