// Writes and reads until its standard input ends, then prints what it was told.
const { setTimeout: sleep } = require('node:timers/promises');
const { createFoldGate } = require('foldgate');

async function run(options, name) {
  const gate = await createFoldGate({ ...options, lockTimeoutMs: 30_000 });
  const ids = [];
  let highestMass = 0;
  process.stdin.resume();
  while (!process.stdin.readableEnded) {
    const key = { profileId: 'bot', targetId: `t${(ids.length * 7) % 500}` };
    const id = `${name}-${ids.length}`;
    const { massAfter } = await gate.record({ ...key, id, signal: 'implicit_positive' });
    highestMass = Math.max(highestMass, massAfter, (await gate.posterior(key)).implicitMass);
    if (ids.push(id) === 1) console.error('writing');
    await sleep(5);
  }
  console.log(JSON.stringify({ ids, highestMass, halfLifeMs: gate.policy.halfLifeMs }));
  await gate.close();
}

run(JSON.parse(process.argv[2]), process.argv[3]);
