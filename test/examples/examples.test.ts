import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { ROOT, runNode } from '../support/processes';
import { afterTest, newStore } from '../support/stores';

test('the demo learns from one question for another, and holds against a flood', async () => {
  const { status, stdout } = await runNode(['--import', 'tsx', 'examples/demo.ts']);
  const firstResults = [...stdout.matchAll(/-> password-(\w+)/g)].map(([, page]) => page);
  expect(firstResults).toEqual(['rules', 'rules', 'reset', 'reset']);
  expect(status).toBe(0);
});

test('the retrieval service learns from clicks, votes and verdicts, and not from a flood', async () => {
  const env = { ...process.env, PORT: '0', FOLDGATE_DATABASE: newStore().options.database };
  const service = spawn(
    process.execPath,
    ['--import', 'tsx', 'examples/retrieval-service/main.ts'],
    { cwd: ROOT, env },
  );
  afterTest(() => service.kill('SIGKILL'));
  const [origin] = /http:\/\/[\d.:]+/.exec((await once(service.stdout, 'data'))[0]);
  const get = async (path, user = 'a') =>
    (await fetch(origin + path, { headers: { 'x-user': user } })).json();
  const post = (path, body) =>
    fetch(origin + path, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
  const search = (query, user) => get(`/search?q=${encodeURIComponent(query)}`, user);
  const [question, reworded] = ['How do I reset a "password?', 'I need a password reset'];
  const firstFor = async (query) => (await search(query)).hits[0].id;

  const { requestId } = await search(question);
  expect(await firstFor(reworded)).toBe('password-rules');
  await post('/click', { requestId, targetId: 'password-reset' });
  await post('/vote', { requestId, signal: 'explicit_negative', targetIds: ['password-rules'] });
  expect(await firstFor(reworded)).toBe('password-reset');

  const [oldest] = await get('/ungraded');
  await post('/verdict', {
    requestId: oldest.requestId,
    scorerRunId: 'run',
    targetIds: ['password-reset'],
  });
  expect(await get('/ungraded')).not.toContainEqual(oldest);

  for (const user of ['b', 'c']) {
    const { requestId } = await search(question, user);
    await post('/click', { requestId, targetId: 'password-reset' });
    await post('/vote', { requestId, signal: 'explicit_negative', targetIds: ['password-rules'] });
  }
  for (let visit = 0; visit < 30; visit++)
    await post('/click', { ...(await search(question, 'bot')), targetId: 'password-rules' });
  expect([await firstFor(question), await firstFor(reworded)]).toEqual([
    'password-reset',
    'password-reset',
  ]);
  expect((await post('/vote', { requestId: 7 })).status).toBe(400);
  expect((await post('/click', { requestId, targetId: 'unknown' })).status).toBe(404);

  service.kill('SIGTERM');
  expect(await once(service, 'exit')).toEqual([0, null]);
});
