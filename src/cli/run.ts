import { CommanderError } from 'commander';
import { CliError } from './cli-error';
import { program } from './program';
import { printError } from './terminal';

/** Runs a command line, and gives its exit status. */
export async function run(args: readonly string[]): Promise<number> {
  try {
    await program().parseAsync(args, { from: 'user' });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    const { code, message } = error as Error & { code?: string };
    printError(`foldgate: ${message}`);
    if (error instanceof CliError) return error.exitCode;
    // An import reports its bad rows as a CliError, so other bad input came from the command line.
    return code === 'INVALID_INPUT' || code === 'INVALID_CONFIG' ? 2 : 1;
  }
}
