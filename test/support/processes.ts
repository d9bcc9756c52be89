import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterTest } from './stores';

export const ROOT = join(__dirname, '../..');
export const CLI = join(ROOT, 'dist/src/cli/main.js');

export async function runNode(args, { input = '', env = {}, cwd = ROOT } = {}) {
  const child = spawn(process.execPath, args, {
    cwd,
    env: { ...process.env, FOLDGATE_DATABASE: undefined, ...env },
  });
  afterTest(() => child.kill('SIGKILL'));
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'exit'),
  ]);
  return { status, stdout, stderr };
}

export const cli = (args, options) => runNode([CLI, ...args], options);

/** Makes a runner of commands give their JSON output. */
export const withJson = (run) => async (args, options) => {
  const result = await run([...args, '--json'], options);
  expect(result).toMatchObject({ status: 0 });
  return JSON.parse(result.stdout);
};

export const cliJson = withJson(cli);

const nextMessagesOf = (children) =>
  Promise.all(children.map(async (child) => (await once(child, 'message'))[0]));

/** They are kept from one race to the next, since starting takes longer than most races. */
const racers = [];
afterAll(() => racers.forEach((child) => child.kill('SIGKILL')));

/**
 * Gives each job to a process. They open the database at once, on mixed adapters, and make their
 * `[method, ...arguments]` calls. Gives every call's result or error.
 */
export async function race(store, jobs) {
  const added = jobs.slice(racers.length).map(() => fork(join(__dirname, 'racer.js')));
  racers.push(...added);
  await nextMessagesOf(added);
  const children = racers.slice(0, jobs.length);
  children.forEach((child, index) =>
    child.send({
      options: { ...store.options, writerQueue: index % 2 === 0 },
      nowMs: store.clock.now(),
      calls: jobs[index],
    }),
  );
  return (await nextMessagesOf(children)).flat(2);
}
