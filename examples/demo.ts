import { createFoldGate } from 'foldgate';
import { ManualClock } from 'foldgate/testing';

const DAY = 86_400_000;
const profileId = 'support-bot';

async function main() {
  const clock = new ManualClock();
  await using gate = await createFoldGate({ database: ':memory:', clock });

  const click = (targetId: string, count: number) =>
    gate.recordMany(
      Array.from({ length: count }, () => ({ profileId, targetId, signal: 'implicit_positive' })),
    );

  const show = async (title: string) => {
    console.log(`\n${title}`);
    const ranked = await gate.rank(['unrated', 'clickbait', 'helpful'], { profileId, id: String });
    for (const { item, posterior } of ranked)
      console.log(`  ${item.padEnd(10)} ${posterior.mean.toFixed(3)}`);
  };

  await click('helpful', 8);
  await gate.record({
    profileId,
    targetId: 'clickbait',
    signal: 'explicit_negative',
    actorId: 'user-1',
  });
  await show('After 8 clicks on "helpful" and one thumbs-down on "clickbait":');

  const folded = (await click('clickbait', 10_000)).filter(({ kind }) => kind === 'folded');
  await show(`After a flood of 10,000 clicks on "clickbait", of which ${folded.length} counted:`);

  clock.advance(30 * DAY);
  await show('A month later the clicks have faded, and the thumbs-down has not:');
}

void main();
