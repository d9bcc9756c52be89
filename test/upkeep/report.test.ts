import { report } from '../../domain/upkeep/report';

/** The report on tables whose only page has these counts. */
function reportOf(variants, clamped = []) {
  const page = (rows) => async () => ({ rows, isLast: true });
  const reports = { variants: page(variants), clamped: page(clamped), holdouts: page([]) };
  return report({ reads: { read: (work) => work({ reports }), pause() {} } }, {});
}
const counts = (variant, used = 0) => ({
  variant,
  requests: 100,
  used,
  firstUsed: 0,
  up: 0,
  down: 0,
});

test('variants come by name, after the requests that have none', async () => {
  const { variants } = await reportOf(['b', null, 'C', 'a'].map((name) => counts(name)));
  expect(variants.map(({ variant }) => variant)).toEqual([null, 'C', 'a', 'b']);
});

test("an interval is Wilson's, and reaches 0 and 1 exactly", async () => {
  const { variants } = await reportOf([counts('a', 0), counts('b', 20), counts('c', 100)]);
  expect(variants.map(({ used }) => [used.low, used.high])).toEqual([
    [0, expect.closeTo(0.037, 3)],
    [expect.closeTo(0.1334, 4), expect.closeTo(0.2888, 4)],
    [expect.closeTo(0.963, 3), 1],
  ]);
});

test('equally clamped actors come by id', async () => {
  const actors = (ids) => [...ids].map((actorId) => ({ actorId, clamped: 5 }));
  const { clampedActors } = await reportOf([], actors('lkjbihgcfeda'));
  expect(clampedActors).toEqual(actors('abcdefghij'));
});
