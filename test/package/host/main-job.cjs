const assert = require('node:assert/strict');
const { createFoldGate } = require('foldgate');
const { ManualClock } = require('foldgate/testing');

async function mainJob(database) {
  const gate = await createFoldGate({ database, clock: new ManualClock() });
  const key = { profileId: 'bot', targetId: 'doc' };
  await gate.record({ ...key, signal: 'explicit_negative', at: new Date(1.7e12) });
  await Promise.all(
    Array.from({ length: 100 }, () =>
      gate.record({ ...key, signal: 'implicit_positive', metadata: { page: 1 } }),
    ),
  );
  await gate.rank(['doc'], { profileId: 'bot', id: String, explore: { seed: 1 } });
  await gate.serve({ targetIds: ['doc'] });
  const { counts } = await gate.explain(key);
  await gate.close();
  return counts.clamped;
}

module.exports = mainJob;
if (require.main === module) mainJob('plain.db').then((clamped) => assert.equal(clamped, 85));
