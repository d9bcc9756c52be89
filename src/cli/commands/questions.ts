import type { QuestionReport } from '../../index';
import { openGate, type CommonOptions } from '../open-gate';
import { withProgress } from '../progress';
import { noneMatches, scopeOf, type ScopeOptions } from '../scope';
import { printTable, shortened } from '../tables';
import { print, printJson } from '../terminal';

interface QuestionOptions extends CommonOptions, ScopeOptions {
  order?: 'asked' | 'failing';
  limit?: number;
}

/** What the owner of the content should look at. */
function toDo({ requests, empty, used, votes }: QuestionReport): string {
  if (2 * empty >= requests) return 'write it: nothing was found';
  if (votes.down > votes.up) return 'correct it: voted down';
  return 2 * used < requests && votes.up === 0 ? 'check it: seldom used' : '';
}

export async function questions(options: QuestionOptions): Promise<void> {
  const { order, limit } = options;
  const scope = scopeOf(options);
  await using gate = await openGate(options);
  const found = await withProgress((onProgress) =>
    gate.questions({ ...scope, order, limit, onProgress }),
  );
  if (options.json) return printJson(found);
  if (found.length === 0)
    return print(noneMatches(order === 'failing' ? 'failing question' : 'question', options));
  printTable([
    ['question', 'to do', 'asked', 'people', 'empty', 'used', 'up', 'down'],
    ...found.map((question) => {
      const { query, requests, actors, empty, used, votes } = question;
      return [
        shortened(query),
        toDo(question),
        requests,
        actors,
        empty,
        used,
        votes.up,
        votes.down,
      ];
    }),
  ]);
}
