import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as foldgate from '../../src';
import { CLI, ROOT, runNode } from '../support/processes';
import { newDatabase, newFolder, newStore, POSTGRES_URL } from '../support/stores';

// Inside the project or a host that has installed it, so that the examples can import 'foldgate'.
const FOLDER = join(process.env.FOLDGATE_TEST_HOST ?? ROOT, '.cache/docs');
const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (page) => readFileSync(join(ROOT, page), 'utf8');

// The programs of earlier releases were written for the neighbours of their time, not a host's newest.
const RELEASED = process.env.FOLDGATE_TEST_HOST
  ? []
  : ['0.1.0', '0.2.0', '0.3.0'].map((version) => `test/examples/programs-${version}.md`);

const PROGRAMS = [...PAGES, ...RELEASED].flatMap((page) =>
  [...read(page).matchAll(/^```ts\n(.*?)^```/gms)].map(([, code], index) => ({
    name: `${page.replace(/\W/g, '-')}-${index + 1}`,
    code,
  })),
);

// Many programs are the same in several releases.
const EXAMPLES = PROGRAMS.filter(
  (each) => each === PROGRAMS.find(({ code }) => code === each.code),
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
    const env = code.includes('DATABASE_URL') ? { DATABASE_URL: await newDatabase() } : {};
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

test('the recipes for import give what they promise', () => {
  const recipes = [...read('docs/operations.md').matchAll(/^```sh\n((?:cat|printf) .*?)^```/gms)];
  const tables = recipes.map(([, script]) => {
    const commands = script.replaceAll('npx foldgate', `"${process.execPath}" "${CLI}"`);
    const output = execFileSync('sh', ['-ec', commands], {
      cwd: newFolder(),
      encoding: 'utf8',
      stdio: 'pipe',
    });
    return [...output.matchAll(/^(\S+) +(0\.\d+|(?<=imported +)\d+)/gm)].map((match) =>
      match.slice(1).join(' '),
    );
  });
  expect(tables).toEqual([
    ['imported 2'],
    ['17 0.522'],
    ['70 0.714', '80 0.286'],
    ['refunds-2 0.286', 'shipping-1 0.286'],
  ]);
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

test.each([...PAGES, 'CHANGELOG.md'])('the links in %s lead somewhere in the package', (page) => {
  const packaged = [...JSON.parse(read('package.json')).files, 'README.md', 'LICENSE'];
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const dead = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)/g)].filter(
    ([, target, anchor]) => {
      const path = target ? join(dirname(page), target) : page;
      if (!packaged.includes(path.split('/')[0]) || !existsSync(join(ROOT, path))) return true;
      return (
        anchor &&
        ![...read(path).matchAll(/^#+ (.*)/gm)].some(([, heading]) => anchorOf(heading) === anchor)
      );
    },
  );
  expect(dead.map(([link]) => link)).toEqual([]);
});
