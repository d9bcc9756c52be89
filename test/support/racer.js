const { createFoldGate } = require('foldgate');
// Loaded ahead, so that the race is about the database.
require('inversify');
require('pg');

const asOutcome = (error) => ({ kind: `${error.code}: ${error.message}` });

async function run({ options, nowMs, calls }) {
  const gate = await createFoldGate({
    ...options,
    lockTimeoutMs: 30_000,
    clock: { now: () => nowMs },
  });
  const results = await Promise.all(
    calls.map(([method, ...args]) => gate[method](...args).catch(asOutcome)),
  );
  await gate.close();
  return results;
}

process.on('message', async (job) => {
  process.send(await run(job).catch((error) => [asOutcome(error)]));
});
process.send('ready');
