import JSON5 from 'json5';
import { badData } from '../cli-error';
import { quoted } from '../terminal';
import { isNothing } from './cells';
import { jsonIn } from './json-values';

/** A list as JSON, Python or PostgreSQL writes it. */
const LIST = /^(\[\s*(["'\d-].*|.*,.*)?\]|\(['"].*\)|\{.*,.*\})$/s;
const BRACKETED = /^(\[.*\]|\(.*\)|\{.*\})$/s;
const QUOTED_ITEM = /^(['"])(.*)\1$/s;
const URL = /^\w+:\/\/(?!.*:\/\/)/s;

/** A cell's list, or else its text. Python's lists and tuples of texts are JSON5. */
export function listIn(cell: string, field = 'targetId'): unknown {
  if (!LIST.test(cell)) return cell;
  const what = `${field} ${quoted(cell)} looks like a list, but`;
  if (!/^(\(|\[\s*'|\[".*",\s*')/s.test(cell)) return jsonIn(cell, what, 'list');
  try {
    return JSON5.parse(`[${cell.slice(1, -1)}]`, (_, item: unknown) =>
      typeof item === 'number' ? null : item,
    );
  } catch {
    throw badData(`${what} it is neither JSON nor a Python list of texts.`, 'list');
  }
}

/** The items between the separators, without brackets, quotes and words for nothing. */
function split(cell: string, separator: string): string[] {
  const text = cell.trim();
  if (isNothing(text)) return [];
  return (BRACKETED.test(text) ? text.slice(1, -1) : text)
    .split(separator === ' ' ? /\s+/ : separator)
    .map((item) => item.trim())
    .filter((item) => !isNothing(item))
    .map((item) => item.replace(QUOTED_ITEM, '$2'));
}

/** The list in a cell, when the user has named its separator. Quoted items may hold that too. */
export function itemsIn(cell: string, separator: string): unknown[] {
  try {
    const list = listIn(cell);
    if (Array.isArray(list)) return list;
  } catch {
    // It has brackets, but is split as any other text.
  }
  return split(cell, separator);
}

/** Such as p1 and p22, or two hashes. The words of a title are not. */
function areLikeIds(parts: readonly string[]): boolean {
  const shapeOf = (part: string) => part.replace(/[\da-f]{4,}|\d+/gi, '0');
  const isLikeId = (part: string) => /\d/.test(part) && !/\s/.test(part);
  return parts.every(isLikeId) && new Set(parts.map(shapeOf)).size === 1;
}

/** Refuses a text that may be several ids. In a column of lists, any common separator may mean that. */
export function assertOneId(text: string, field: string, { isOfLists }: { isOfLists: boolean }) {
  if (!/[;|,\s]/.test(text) || URL.test(text)) return;
  const separator = [';', '|', ',', ' '].find((each) => {
    const parts = split(text, each);
    if (parts.length < 2) return false;
    if (isOfLists || areLikeIds(parts)) return true;
    // Prose has a space after its punctuation, and several words between.
    const isProse = text.includes(`${each} `) && parts.some((part) => part.includes(' '));
    return ';|'.includes(each) && !isProse;
  });
  if (separator === undefined) return;
  throw badData(
    `${field} ${quoted(text)} looks like several ids. If it is, give --list-separator '${separator}'.`,
    'list',
  );
}
