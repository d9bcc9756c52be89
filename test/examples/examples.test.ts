import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { ROOT, runNode } from '../support/processes';
import { afterTest, newStore } from '../support/stores';

test('the demo holds a thumbs-down against a flood', async () => {
  const { status, stdout } = await runNode(['--import', 'tsx', 'examples/demo.ts']);
  expect(stdout).toMatch(
    /15 counted:\n +helpful.*\n +unrated.*\n +clickbait +0\.500\n[^]*clickbait +0\.30/,
  );
  expect(status).toBe(0);
});

test('the retrieval service changes its order with votes and grades', async () => {
  const env = { ...process.env, PORT: '0', FOLDGATE_DATABASE: newStore().options.database };
  const service = spawn(
    process.execPath,
    ['--import', 'tsx', 'examples/retrieval-service/main.ts'],
    { cwd: ROOT, env },
  );
  afterTest(() => service.kill('SIGKILL'));
  const [origin] = /http:\/\/[\d.:]+/.exec((await once(service.stdout, 'data'))[0]);
  const get = async (path) => (await fetch(origin + path)).json();
  const post = (path, body) =>
    fetch(origin + path, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
  const search = async () => (await get('/search?q=reset+"password')).map(({ id }) => id);

  for (let visit = 0; visit < 15; visit++)
    expect(await search()).toEqual(['password-rules', 'password-reset']);

  const grades = (await get('/ungraded')).map(({ serveLedgerId, targetId }) => ({
    serveLedgerId,
    grade: targetId === 'password-reset' ? 'used' : 'ignored',
  }));
  await post('/scorer-pass', { scorerRunId: 'run', grades });
  expect(await search()).toEqual(['password-reset', 'password-rules']);

  await post('/vote', { targetId: 'password-reset', actorId: 'a', signal: 'correction' });
  await post('/vote', { targetId: 'password-rules', actorId: 'a', signal: 'explicit_positive' });
  expect(await search()).toEqual(['password-rules', 'password-reset']);
  expect((await post('/vote', { targetId: 7 })).status).toBe(400);

  service.kill('SIGTERM');
  expect(await once(service, 'exit')).toEqual([0, null]);
});
