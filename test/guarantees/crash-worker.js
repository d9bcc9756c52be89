// One process of the crash test. It says "opening" and "open" around creating the gate, and then
// reports each acknowledgement with a synchronous write, so that a kill loses none of the reports.
const { writeSync } = require('node:fs');
const { createFoldGate } = require('foldgate');
require('inversify');
require('pg');

const {
  role,
  name,
  options,
  from,
  upTo = Infinity,
  startMs,
  importRows,
} = JSON.parse(process.argv[2]);
const DAY = 86_400_000;
const report = (line) => writeSync(1, `${line}\n`);

const roles = {
  /** Every third event is a vote with no actor, so that one counted twice would show in alpha. */
  async write(gate) {
    let next = from;
    const caller = async () => {
      while (next < upTo) {
        const number = next++;
        const signal = number % 3 === 0 ? 'explicit_positive' : 'implicit_negative';
        const { kind } = await gate.record({
          profileId: 'live',
          targetId: `t${number % 5}`,
          signal,
          id: `${name}-${number}`,
        });
        report(`${number} ${kind}`);
      }
    };
    await Promise.all(Array.from({ length: 8 }, caller));
  },

  import(gate) {
    const rows = Array.from({ length: importRows }, (_, index) => ({
      profileId: 'imported',
      targetId: `t${index % 50}`,
      signal: 'implicit_positive',
      at: startMs - ((index * 7919) % 1000) * 60_000,
    }));
    return gate.importEvents(rows);
  },

  /** Writes old clicks and prunes them, over and over. They stay older than all that is imported. */
  async prune(gate) {
    for (;;) {
      const at = (await gate.stats()).retainedFrom ?? startMs - 10 * DAY;
      const clicks = Array.from({ length: 200 }, (_, index) => ({
        profileId: 'live',
        targetId: `t${index % 5}`,
        signal: 'implicit_negative',
        at,
      }));
      await gate.recordMany(clicks);
      await gate.prune({ before: at + 1 });
    }
  },
};

report('opening');
createFoldGate({ ...options, lockTimeoutMs: 60_000 }).then(async (gate) => {
  report('open');
  await roles[role](gate);
  await gate.close();
});
