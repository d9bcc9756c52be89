#!/usr/bin/env node
import { CommanderError } from 'commander';
import { CliError } from './cli-error';
import { program } from './program';
import { printError } from './terminal';

// `foldgate export | head` is not a failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') printError(`foldgate: ${error.message}`);
  process.exit(error.code === 'EPIPE' ? 0 : 1);
});

program()
  .parseAsync()
  .catch((error: Error & { code?: string }) => {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : 2;
      return;
    }
    printError(`foldgate: ${error.message}`);
    // An import reports its bad rows as a CliError, so other bad input came from the command line.
    const isBadUsage = error.code === 'INVALID_INPUT' || error.code === 'INVALID_CONFIG';
    process.exitCode = error instanceof CliError ? error.exitCode : isBadUsage ? 2 : 1;
  });
