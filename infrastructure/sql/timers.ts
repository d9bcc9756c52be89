import timers from 'node:timers';
import promises from 'node:timers/promises';

// All are taken now, because a host's fake timers replace them later.
export const nextTick = process.nextTick.bind(process);
export const { clearTimeout, setImmediate, setTimeout } = timers;
export const { setImmediate: nextTurn, setTimeout: sleep } = promises;
