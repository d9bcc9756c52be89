import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as foldgate from '../../src';
import { ROOT, runNode } from '../support/processes';
import { newFolder, newStore, POSTGRES_URL } from '../support/stores';

// Inside the project, so that the examples import 'foldgate' as its users do.
const FOLDER = join(ROOT, '.cache/docs');
const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (page) => readFileSync(join(ROOT, page), 'utf8');

const EXAMPLES = PAGES.flatMap((page) =>
  [...read(page).matchAll(/^```ts\n(.*?)^```/gms)].map(([, code], index) => ({
    name: `${page.replace(/\W/g, '-')}-${index + 1}`,
    code,
  })),
);

beforeAll(async () => {
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER, { recursive: true });
  for (const { name, code } of EXAMPLES) writeFileSync(join(FOLDER, `${name}.mts`), code);
  const compilerOptions = {
    strict: true,
    module: 'nodenext',
    target: 'es2023',
    types: ['node'],
    skipLibCheck: true,
    rootDir: '.',
  };
  writeFileSync(join(FOLDER, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  expect(await runNode([require.resolve('typescript/bin/tsc'), '-p', FOLDER])).toMatchObject({
    stdout: '',
    status: 0,
  });
});

test.each(EXAMPLES.filter(({ code }) => POSTGRES_URL || !code.includes('DATABASE_URL')))(
  'the example $name runs',
  async ({ name, code }) => {
    const env = {};
    if (code.includes('DATABASE_URL')) {
      const { options, query } = newStore('postgres');
      await query(`create schema ${options.schema}`);
      env.DATABASE_URL = Object.assign(new URL(POSTGRES_URL), {
        search: `?options=-c%20search_path%3D${options.schema}`,
      }).href;
    }
    expect(await runNode([join(FOLDER, `${name}.mjs`)], { cwd: newFolder(), env })).toMatchObject({
      status: 0,
      stderr: '',
    });
  },
);

test("the README's example prints what its comments say", async () => {
  const [{ name, code }] = EXAMPLES;
  const said = [...code.matchAll(/await ask\(.*\/\/ (.*\n)/g)].map(([, line]) => line);
  expect(new Set(said).size).toBe(2);
  expect((await runNode([join(FOLDER, `${name}.mjs`)])).stdout).toBe(said.join(''));
});

test('the reference has every export and every method', async () => {
  const reference = read('docs/reference.md');
  const types = [...read('src/index.ts').matchAll(/\b[A-Z][a-z]\w+(?=,| \})/g)].flat();
  const names = [...Object.keys(foldgate), ...types, ...Object.keys(await newStore().open())];
  expect(names.filter((name) => !new RegExp(`\`${name}\\b`).test(reference))).toEqual([]);
});

test('the files that the architecture page names are there', () => {
  const paths = [...read('docs/architecture.md').matchAll(/`(\w+\/[\w/.-]+)`/g)].map(
    ([, path]) => path,
  );
  expect(paths.length).toBeGreaterThan(13);
  expect(paths.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});

test.each(PAGES)('the links in %s lead somewhere', (page) => {
  const targets = [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(
    ([, target]) => target,
  );
  expect(targets.filter((target) => !existsSync(join(ROOT, dirname(page), target)))).toEqual([]);
});
