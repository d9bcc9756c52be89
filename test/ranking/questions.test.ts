import { toDigits } from '../../domain/digits';
import { likenesses } from '../../domain/questions/likeness';
import { packed, queryNumbers } from '../../domain/questions/packed-queries';
import { NO_QUESTION, questionOf } from '../../domain/questions/question';
import { times } from '../support/stores';

const listOf = (questions) => packed(questions.map((question) => queryNumbers({ question })));

function likeness(a, b, background = []) {
  const [asked, known, other] = [[a], background, [b]].map((queries) =>
    listOf(queries.map(questionOf)),
  );
  return likenesses(asked.numbers, [known], [other])[1][0];
}

test.each([undefined, '', ' \n\u3000'])('%j is no question', (query) => {
  expect(questionOf(query)).toBe(NO_QUESTION);
});

test('a query with no words is a question of its own', () => {
  const queries = ['?', '???', '?!… — ¿', '。、', '👍️', '🔑❓', '❓🔑', '\u200b', '++', ''];
  expect(new Set(queries.map(questionOf)).size).toBe(queries.length);
  expect(likeness('🔑❓', 'where is my key?')).toBe(0);
});

test.each([
  ['C++', 'C#'],
  ['C++', 'C'],
  ['x != y', 'x == y'],
  ['x != y', 'x = y'],
  ['internal', 'international'],
  ['onRequest', 'onRequestAbort'],
  ['miles to km', 'km to miles'],
  ['.NET', 'net'],
  ['1.5', '1 5'],
  ['1,5', '15'],
  ['-5', '5'],
  ['$5', '€5'],
  ['(a+b)*c', 'a+b*c'],
  ['café', 'cafe'],
])('%s and %s are different questions', (a, b) => {
  expect(questionOf(a)).not.toBe(questionOf(b));
});

test.each([
  ['café', 'cafe'],
  ['οδός', 'ΟΔΟΣ'],
  ['كَتَبَ', 'كتب'],
  ['שָׁלוֹם', 'שלום'],
  ['۴۰۴', '404'],
  ['४०४', '404'],
  ['sock', 'socks'],
  ['cat', 'cats'],
  ['id', 'ids'],
  ['box', 'boxes'],
  ['key', 'keys'],
  ['city', 'cities'],
  ['fly', 'flies'],
  ['movie', 'movies'],
  ['환불', '환불을'],
  ['pa\u00adssword', 'password'],
])('%s and %s are alike', (a, b) => {
  expect(likeness(a, b)).toBe(1);
});

test.each([
  ['with', 'without'],
  ['does', "doesn't"],
  ['should', 'shouldn’t'],
  ['wire', 'wireless'],
  ['les', 'less'],
  ['काम', 'कम'],
  ['กิน', 'กัน'],
  ['۴۰۴۱۲', '۴۰۴۱۳'],
])('%s and %s have nothing in common', (a, b) => {
  expect(likeness(a, b)).toBe(0);
});

test('a long run of combining marks is cut before it is normalized', () => {
  const normalize = jest.spyOn(String.prototype, 'normalize');
  questionOf(`a${'\u0301\u00ad\u0316\uff9e'.repeat(7000)}`);
  const longest = Math.max(...normalize.mock.contexts.map(({ length }) => length));
  normalize.mockRestore();
  expect(longest).toBe(31);
});

test.each([
  ["Why can't I log in?", 'why cant i LOG-IN'],
  ['Ｒｅｓｅｔ  café', 'reset cafe\u0301!'],
  ['Straße', 'STRASSE'],
  ['ΟΔΟΣ', 'οδος'],
  ['İstanbul', 'istanbul'],
  ['Как сбросить пароль?', 'как СБРОСИТЬ пароль'],
  ['重置密码。', '重置密码'],
  ['为什么？请问', '为什么 请问'],
  ['¿Qué es "C++"?', 'qué es c++'],
  ['x!=y', 'x != y.'],
  ['hello,world', 'Hello — world…'],
])('%s and %s are the same question', (a, b) => {
  expect(questionOf(a)).toEqual(questionOf(b));
});

test.each([
  ['reset my password', 'resetting passwords', 'cancel the plan'],
  ['如何重置密码', '忘记密码怎么重置', '取消订单'],
  ['パスワードを再設定する', 'パスワード忘れた', '注文の取消'],
  ['ลืมรหัสผ่าน', 'เปลี่ยนรหัสผ่านใหม่', 'ยกเลิก'],
  ['पासवर्ड कैसे बदलें', 'पासवर्ड बदलें', 'योजना रद्द'],
  ['error E10042', 'E10042', 'E10043'],
])('%s is like %s, and unlike %s', (query, like, unlike) => {
  expect(likeness(query, like)).toBeGreaterThan(0.3);
  expect(likeness(query, unlike)).toBe(0);
});

test('a word matters less the more stored queries hold it', () => {
  const background = ['my card', 'my plan', 'my bill', 'my refund'];
  expect(likeness('my card', 'lost card', background)).toBeGreaterThan(
    1.5 * likeness('my card', 'my plan', background),
  );
  expect(likeness('my card', 'card my', background)).toBeCloseTo(1, 12);
});

test('a long query keeps few words, and is still told apart by its last', () => {
  const long = Array.from({ length: 9000 }, (_, index) => `w${index}`).join(' ');
  const [a, b] = [questionOf(`${long} one`), questionOf(`${long} two`)];
  expect(a.length).toBeLessThan(200);
  expect(a).not.toBe(b);
  expect(likeness(`${long} one`, `${long} two`)).toBeGreaterThan(0.9);
});

test('a question never changes, or stored feedback would stop matching', () => {
  expect(questionOf('Reset my password 密码 E42')).toBe('H;R@H^JLi38`;8fNCLOHNE^cX');
});

test('half a million questions whose fingerprints begin alike do not stall a ranking', () => {
  const stored = listOf(times(500_000, (index) => `00000${toDigits(index, 5)}`));
  expect(likenesses(listOf([questionOf('how')]).numbers, [stored], [])[0]).toHaveLength(500_000);
});

test.each([
  ['alpha bravo', 'alpha delta', [], 1 / 2],
  ['alpha bravo', 'alpha', [], 1 / Math.sqrt(2)],
  ['alpha bravo', 'alpha the', [], 1 / Math.sqrt(2 * 1.4)],
  ['the bravo', 'the delta', [], 0.4 / 1.4],
  ['alpha bravo', 'alpha 404', [], 1 / 2],
  // Half of the questions, with the eight that are taken to be unseen, have "alpha". Repeats and the asked one do not count.
  ['alpha bravo', 'alpha delta', [...times(24, (n) => `alpha w${n % 8}`), 'Alpha bravo'], 1 / 9],
])('the likeness of "%s" and "%s" is their cosine: %#', (a, b, background, expected) => {
  expect(likeness(a, b, background)).toBeCloseTo(expected, 12);
});

test('the likeness of one question leaves nothing behind for the next', () => {
  likeness('alpha', 'alpha bravo');
  expect(likeness('delta', 'alpha')).toBe(0);
});

test('every distinct question in a long list counts once', () => {
  const others = times(992, (index) => `w${index}`);
  const background = times(1000, (index) => `alpha w${index}`);
  expect(
    likeness('alpha bravo', 'alpha delta', [...background, ...others, ...background]),
  ).toBeCloseTo(1 / 9, 12);
});
