import { createInterface } from 'node:readline';
import { badData, badUsage } from '../cli-error';
import { openGate, type CommonOptions } from '../open-gate';
import { withProgress } from '../progress';
import { selectorOf, type SelectorOptions } from '../selector';
import { listed } from '../tables';
import { plain, print, printJson, quoted } from '../terminal';

export async function erase(
  options: CommonOptions & SelectorOptions & { dryRun?: boolean; yes?: boolean },
): Promise<void> {
  const { dryRun } = options;
  const selector = selectorOf(options);
  if (options.allNamespaces && Object.keys(selector).length === 1) {
    throw badUsage('That would erase everything. Narrow it with --profile, --target or --actor.');
  }
  const place = Object.entries<string | true>(selector)
    .map(([name, value]) => (value === true ? 'all namespaces' : `${name} ${quoted(value)}`))
    .join(', ');
  await using gate = await openGate(options);
  const run = (dryRun?: boolean) =>
    withProgress((onProgress) => gate.erase(selector, { dryRun, onProgress }));

  if (process.stdin.isTTY && !dryRun && !options.yes) {
    const question = `Erase ${listed(await run(true))} of ${place}? It cannot be undone. [y/N] `;
    if (!/^y(es)?$/i.test(await answerTo(plain(question)))) throw badData('Nothing was erased.');
  }
  const counts = await run(dryRun);
  if (options.json) return printJson(counts);
  print(plain(`${dryRun ? 'A real run would erase' : 'Erased'} ${listed(counts)} of ${place}.`));
}

/** Empty if the input ends first. */
async function answerTo(question: string): Promise<string> {
  process.stderr.write(question);
  const lines = createInterface({ input: process.stdin });
  const first = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return first.done ? '' : first.value.trim();
}
