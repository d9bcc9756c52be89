import { loadOf } from '../../domain/writing/write-call';
import { times } from '../support/stores';

const event = (targetId, more) => ({ namespace: 'n', profileId: 'p', targetId, ...more });

test.each([
  [
    { kind: 'record', events: [event('a', { metadata: 'é', query: { text: 'why' } }), event('b')] },
    2,
    5,
  ],
  [{ kind: 'serve', targetIds: [1, 2, 3], query: { text: 'why' }, metadata: '12' }, 3, 5],
  [{ kind: 'serve', targetIds: [] }, 1, 0],
  [{ kind: 'grade', grades: [1, 2] }, 2, 0],
  [{ kind: 'use', targetIds: [] }, 5, 0],
  [{ kind: 'use', targetIds: times(9, 'a') }, 9, 0],
  [{ kind: 'vote', metadata: 'no' }, 5, 10],
  [{ kind: 'vote', targetIds: ['a', 'b', 'c'], metadata: 'no' }, 3, 6],
])('%j takes the room of %d events and %d bytes in the queue', (call, size, bytes) => {
  expect(loadOf(call)).toEqual({ size, bytes });
});
