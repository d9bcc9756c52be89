import { InvalidArgumentError, Option, type Command } from 'commander';

// The options that several commands share.

export const collect = (value: string, earlier: string[] = []) => [...earlier, value];

export function count(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export const database = () =>
  new Option('--db <path-or-url>', 'a SQLite file or a postgres:// URL').env('FOLDGATE_DATABASE');
export const zone = () =>
  new Option('--zone <zone>', 'the zone of times that have none, such as Europe/Paris or UTC');
export const policy = () =>
  new Option('--policy <file>', 'a JSON file with the policy for a new database');
export const namespace = () => new Option('--namespace <id>', 'the namespace (default: "default")');
export const dryRun = () => new Option('--dry-run', 'check and count, but change nothing');

export function reading(command: Command, limit: string): Command {
  return command
    .addOption(namespace())
    .option('--limit <count>', limit, count)
    .option('--now <time>', 'decay to this time; later events still count')
    .addOption(zone());
}

export function editing(command: Command): Command {
  return command
    .requiredOption('--profile <id>', 'the profile')
    .addOption(namespace())
    .requiredOption('--target <id>', 'the target');
}

export function selecting(command: Command): Command {
  return command
    .addOption(new Option('--namespace <id>', 'one namespace').conflicts('allNamespaces'))
    .option('--all-namespaces', 'every namespace')
    .option('--profile <id>', 'only this profile')
    .option('--target <id>', 'only this target')
    .option('--actor <id>', 'only this actor')
    .option('--id <id>', 'only the event that was given this id')
    .option('--event-id <number>', 'only the event with this eventId');
}

/** For the commands that sum up requests. */
export function summing(command: Command): Command {
  const all = new Option('--all-namespaces', 'every namespace together').conflicts('namespace');
  return dated(scoped(command).addOption(all));
}

export function dated(command: Command): Command {
  return command
    .option('--since <time>', 'only from this time on')
    .option('--until <time>', 'only before this time')
    .addOption(zone());
}

export function scoped(command: Command): Command {
  return command.addOption(namespace()).option('--profile <id>', 'only this profile');
}
