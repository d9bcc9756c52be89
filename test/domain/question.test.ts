import { questionOf } from '../../domain/question';
import { likenesses } from '../../domain/ranking/likeness';

const wordsOf = (query) => questionOf(query).words;
const likeness = (a, b, background = []) =>
  likenesses(wordsOf(a), background.map(wordsOf), [wordsOf(b)]).at(-1);

test.each([undefined, '', ' \n', '?!… — ¿', '。、', '👍️'])('%j is no question', (query) => {
  expect(questionOf(query)).toBeUndefined();
});

test.each([
  ["Why can't I log in?", 'why cant i LOG-IN'],
  ['Ｒｅｓｅｔ  café', 'reset cafe\u0301!'],
  ['Straße', 'STRASSE'],
  ['ΟΔΟΣ', 'οδος'],
  ['İstanbul', 'istanbul'],
  ['Как сбросить пароль?', 'как СБРОСИТЬ пароль'],
  ['重置密码。', '重置密码'],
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
  expect(a.words.length).toBeLessThan(200);
  expect(a.fingerprint).not.toBe(b.fingerprint);
  expect(likeness(`${long} one`, `${long} two`)).toBeGreaterThan(0.9);
});

test('a question never changes, or stored feedback would stop matching', () => {
  expect(questionOf('Reset my password 密码 E42')).toEqual({
    words: '8fNCLOL[@M9G^cX',
    fingerprint: 'rjhmj.1j48win',
  });
});
