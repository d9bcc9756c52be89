/** Taken now, because a host's fake timers replace it later. */
export const nextTick = process.nextTick.bind(process);
