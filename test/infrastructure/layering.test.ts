import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { ROOT } from '../support/processes';

const FILES = ['src', 'domain', 'infrastructure', 'migrations'].flatMap((top) =>
  readdirSync(join(ROOT, top), { recursive: true })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => `${top}/${name.replaceAll('\\', '/')}`),
);
const IMPORTS = FILES.flatMap((file) =>
  [...readFileSync(join(ROOT, file), 'utf8').matchAll(/(?:from |import\()'(\.[^']*)'/g)].map(
    ([, path]) => [
      file,
      [`${posix.join(dirname(file), path)}.ts`, posix.join(dirname(file), path, 'index.ts')].find(
        (each) => FILES.includes(each),
      ),
    ],
  ),
);

/** The edges that are left once those with a free end have been taken away, again and again. */
function cyclesIn(edges) {
  const kept = edges.filter(
    ([from, to]) =>
      edges.some(([other]) => other === to) && edges.some(([, other]) => other === from),
  );
  return kept.length === edges.length ? kept : cyclesIn(kept);
}

test('no file imports itself, by any way round', () => {
  expect(IMPORTS.length).toBeGreaterThan(FILES.length);
  expect(cyclesIn(IMPORTS)).toEqual([]);
});

test('nor does any folder of the domain or the infrastructure', () => {
  const folderOf = (file) => file.split('/').slice(0, 2).join('/');
  const edges = IMPORTS.filter(([file]) => !file.startsWith('src'))
    .map((edge) => edge.map(folderOf))
    .filter(([from, to]) => from !== to);
  expect(cyclesIn(edges)).toEqual([]);
});
