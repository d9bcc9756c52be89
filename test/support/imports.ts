import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cliInThisProcess } from './cli-in-this-process';
import { cli } from './processes';
import { collect, newFolder, newStore } from './stores';

export const tsv = (...rows) => rows.map((cells) => `${cells.join('\t')}\n`).join('');

export function fileWith(content, name = 'log.csv') {
  const path = join(newFolder(), name);
  writeFileSync(path, content);
  return path;
}

/** Imports one file, or a list of them, with the command. `flags` is a list, or words with spaces between. */
export async function runImport(content, flags = [], { name, store = newStore(), env } = {}) {
  const files = [content].flat().map((each) => fileWith(each, name));
  const words = typeof flags === 'string' ? flags.split(' ').filter(Boolean) : flags;
  const args = ['import', ...files, ...store.cliFlags, '--profile', 'p', '--json', ...words];
  const result = await (env ? cli(args, { env }) : cliInThisProcess(args));
  const isCreated = existsSync(store.options.database);
  const gate = isCreated && (await store.open({ clock: undefined }));
  const events = gate ? await collect(gate.exportEvents({ allNamespaces: true })) : [];
  const top = gate ? await gate.top({ profileId: 'p' }) : [];
  return {
    ...result,
    isCreated,
    events,
    counts: result.status === 0 && JSON.parse(result.stdout),
    scores: top.map(({ targetId, mean }) => `${targetId} ${mean.toFixed(3)}`).join(', '),
  };
}
