import { runNode } from '../support/processes';
import { ADAPTERS, CLICK, newStore } from '../support/stores';

test.each(ADAPTERS)(
  "$adapter on $engine is not stopped by a host's fake timers",
  async ({ engine, writerQueue }) => {
    const gate = await newStore(engine).open({ writerQueue });
    await gate.record(CLICK);
    // The pg driver itself needs real ticks.
    jest.useFakeTimers({ doNotFake: engine === 'postgres' ? ['nextTick'] : [] });
    try {
      expect(await gate.record(CLICK)).toMatchObject({ kind: 'folded' });
    } finally {
      jest.useRealTimers();
    }
  },
);

test("a gate is not stopped by node:test's mock timers", async () => {
  const program = `const { createFoldGate } = require('foldgate');
    require('node:test').mock.timers.enable();
    createFoldGate(${JSON.stringify(newStore().options)}).then(async (gate) => {
      await Promise.all([1, 2].map(() => gate.record(${JSON.stringify(CLICK)})));
      const { error } = await gate.show(['doc'], { profileId: 'bot', id: String });
      const { ok } = await gate.verify();
      await gate.close();
      console.log(error, ok);
    })`;
  expect((await runNode(['-e', program])).stdout).toBe('undefined true\n');
});
