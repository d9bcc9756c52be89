import { openGate, type CommonOptions } from '../open-gate';
import { withProgress } from '../progress';
import { isoTime, printCounts, printTable } from '../tables';
import { print, printJson } from '../terminal';
import { timeArgument } from '../time-arguments';

export async function stats(options: CommonOptions & { namespace?: string }): Promise<void> {
  await using gate = await openGate(options);
  const found = await gate.stats({ namespace: options.namespace });
  if (options.json) return printJson(found);
  const { keys, events, counts, retainedFrom, policy, ...ledger } = found;
  printTable([
    ...Object.entries({ keys, events }),
    ...Object.entries(counts).map(([kind, count]) => [`  ${kind}`, count]),
    ...Object.entries(ledger),
    ['pruned before', retainedFrom === null ? 'never' : isoTime(retainedFrom)],
    ['policy', JSON.stringify(policy)],
  ]);
}

export async function verify(options: CommonOptions): Promise<void> {
  await using gate = await openGate(options);
  const result = await withProgress((onProgress) => gate.verify({ onProgress }));
  if (!result.ok) process.exitCode = 1;
  if (options.json) return printJson(result);
  if (result.ok) return print('Every key agrees with its log.');
  printTable([
    ['namespace', 'profile', 'target', 'problem'],
    ...result.problems.map((each) => [
      each.namespace ?? '',
      each.profileId ?? '',
      each.targetId ?? '',
      each.message,
    ]),
  ]);
  print(
    'If log rows were lost, restore a backup. `foldgate rebuild` makes each key agree with the log as it is.',
  );
}

export async function rebuild(options: CommonOptions): Promise<void> {
  await using gate = await openGate(options);
  printCounts(await withProgress((onProgress) => gate.rebuild({ onProgress })), options);
}

export async function prune(
  options: CommonOptions & { before: string; zone?: string; dryRun?: boolean },
): Promise<void> {
  const { dryRun } = options;
  const before = timeArgument('--before', options.before, options.zone);
  await using gate = await openGate(options);
  printCounts(
    await withProgress((onProgress) => gate.prune({ before, dryRun, onProgress })),
    options,
  );
}

export async function copy(
  options: CommonOptions & { to: string; toSchema?: string },
): Promise<void> {
  const destination = { database: options.to, schema: options.toSchema };
  await using gate = await openGate(options);
  printCounts(
    await withProgress((onProgress) => gate.copyTo(destination, { onProgress })),
    options,
  );
}
