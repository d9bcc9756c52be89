import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { cliJson, runNode } from '../support/processes';
import {
  afterTest,
  CLICK,
  collect,
  DAY,
  newStore,
  SLOW_TEST_ENGINES,
  times,
  WEEK,
} from '../support/stores';

test.each(SLOW_TEST_ENGINES)(
  'setPolicy on %s beside 4 writing processes, killed part way and run again',
  async (engine) => {
    const store = newStore(engine);
    const gate = await store.open({ clock: undefined });
    const old = (days) =>
      times(6000, (index) => ({
        ...CLICK,
        targetId: `t${index}`,
        weight: 1.4,
        at: Date.now() - days * DAY,
      }));
    for (const days of [70, 35]) await gate.recordMany(old(days));

    const script = [join(__dirname, 'policy-writer.js'), JSON.stringify(store.options)];
    const writers = times(4, (index) => spawn(process.execPath, [...script, `w${index}`]));
    afterTest(() => writers.forEach((writer) => writer.kill('SIGKILL')));
    await Promise.all(writers.map((writer) => once(writer.stderr, 'data')));

    const halfLife = 100 * WEEK;
    const killedAtThirdCommit = `
      let commits = 0;
      const onBatch = () => ++commits === 3 && process.kill(process.pid, 'SIGKILL');
      require('foldgate')
        .createFoldGate({ ...${JSON.stringify(store.options)}, observer: { onBatch } })
        .then((gate) => gate.setPolicy({ halfLifeMs: ${halfLife} }))`;
    expect(await runNode(['-e', killedAtThirdCommit])).toMatchObject({ status: null });
    expect(await gate.verify()).toMatchObject({ ok: false });
    const change = ['policy', '--set', `halfLifeMs=${halfLife}`, ...store.cliFlags];
    expect(await cliJson(change)).toMatchObject({ halfLifeMs: halfLife });

    for (const writer of writers) writer.stdin.end();
    const results = await Promise.all(
      writers.map(async ({ stdout }) => JSON.parse(await text(stdout))),
    );
    const logged = await collect(gate.exportEvents({ namespace: 'default' }));
    expect(logged.flatMap(({ id }) => id ?? []).sort()).toEqual(
      results.flatMap(({ ids }) => ids).sort(),
    );
    for (const { highestMass, halfLifeMs } of results) {
      expect(highestMass).toBeLessThanOrEqual(1.5 + 1e-9);
      expect(halfLifeMs).toBe(halfLife);
    }
    expect(await gate.verify()).toEqual({ ok: true, problems: [] });
  },
);
