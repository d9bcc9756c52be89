#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { run } from './run';
import { printError } from './terminal';

// By default, garbage may grow to three times the live data before it is collected.
setFlagsFromString('--heap-growing-percent=30');

// `foldgate export | head` is not a failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') printError(`foldgate: ${error.message}`);
  process.exit(error.code === 'EPIPE' ? 0 : 1);
});

// A command whose check has failed sets the status itself.
void run(process.argv.slice(2)).then((status) => (process.exitCode ||= status));
