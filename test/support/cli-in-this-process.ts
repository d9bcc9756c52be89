import { run } from '../../src/cli/run';

/** For a command that needs no process of its own: starting one takes ten times as long. */
export async function cliInThisProcess(args) {
  const result = { stdout: '', stderr: '' };
  const spies = Object.keys(result).map((name) =>
    jest.spyOn(process[name], 'write').mockImplementation((text) => (result[name] += text)),
  );
  const status = await run(args).finally(() => spies.forEach((spy) => spy.mockRestore()));
  return { status, ...result };
}

export async function cliJsonInThisProcess(args) {
  const result = await cliInThisProcess([...args, '--json']);
  expect(result).toMatchObject({ status: 0 });
  return JSON.parse(result.stdout);
}
