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
