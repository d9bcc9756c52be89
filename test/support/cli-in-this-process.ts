import { run } from '../../src/cli/run';
import { withJson } from './processes';

/** For a command that needs no process of its own: starting one takes ten times as long. */
export async function cliInThisProcess(args) {
  const result = { stdout: '', stderr: '' };
  const spies = Object.keys(result).map((name) =>
    jest.spyOn(process[name], 'write').mockImplementation((text) => (result[name] += text)),
  );
  const status = await run(args).finally(() => spies.forEach((spy) => spy.mockRestore()));
  return { status, ...result };
}

export const cliJsonInThisProcess = withJson(cliInThisProcess);
