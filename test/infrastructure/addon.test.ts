import { failure } from '../support/stores';

async function openWith(manifest, addon) {
  jest.resetModules();
  jest.doMock('better-sqlite3/package.json', manifest);
  jest.doMock('better-sqlite3', addon);
  const { createFoldGate } = await import('../../src');
  return createFoldGate({ database: ':memory:' });
}

const fails = () => {
  throw new Error('Could not locate the bindings file');
};

test('a version of better-sqlite3 that would crash this Node is never loaded', async () => {
  const node = Object.getOwnPropertyDescriptor(process.versions, 'node');
  Object.defineProperty(process.versions, 'node', { value: '20.19.0' });
  const addon = jest.fn();
  const opening = openWith(() => ({ version: '13.0.1' }), addon);
  await expect(
    opening.finally(() => Object.defineProperty(process.versions, 'node', node)),
  ).rejects.toMatchObject(failure('INVALID_CONFIG', /13\.0\.1 needs Node 22.*better-sqlite3@12/));
  expect(addon).not.toHaveBeenCalled();
});

test.each([
  [/not installed.*better-sqlite3@12/, fails],
  [/not built.*allowScripts.*approve-builds/, () => ({ version: '12.8.0' })],
])('an addon that is missing says what to do: %s', async (message, manifest) => {
  await expect(openWith(manifest, fails)).rejects.toMatchObject(failure('INVALID_CONFIG', message));
});
