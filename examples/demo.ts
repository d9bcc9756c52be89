import { createFoldGate } from 'foldgate';
import { SearchIndex } from './retrieval-service/search-index';

const profileId = 'help-centre';

async function main() {
  await using gate = await createFoldGate({ database: ':memory:' });
  const index = new SearchIndex();

  async function ask(query: string, actorId: string) {
    const { requestId, ranked } = await gate.show(index.search(query), {
      profileId,
      actorId,
      query,
      id: (hit) => hit.id,
      score: (hit) => hit.relevance,
      limit: 3,
    });
    const targetIds = ranked.map(({ targetId }) => targetId);
    console.log(`  "${query}" -> ${targetIds.join(', ')}`);
    return requestId;
  }

  const [question, reworded] = ['How do I reset a password?', 'I need a password reset'];
  console.log('Search alone puts the wrong page first:');
  const requestId = await ask(question, 'user-1');
  await ask(reworded, 'user-2');

  await gate.used({ requestId, targetIds: ['password-reset'] });
  await gate.vote({ requestId, signal: 'explicit_negative', targetIds: ['password-rules'] });
  console.log(
    '\nOne person clicks the right page, and votes the wrong one down. The other now gets:',
  );
  await ask(reworded, 'user-2');

  const flood = await gate.recordMany(
    Array.from({ length: 10_000 }, (_, click) => ({
      profileId,
      targetId: 'password-rules',
      query: [question, reworded, `password ${click}`][click % 3],
      signal: 'implicit_positive',
    })),
  );
  const counted = flood.filter(({ kind }) => kind === 'folded').length;
  console.log(
    `\nA bot clicks the wrong page 10,000 times, in many wordings. The gate admits ${counted}, and the vote holds:`,
  );
  await ask(question, 'user-3');
}

void main();
