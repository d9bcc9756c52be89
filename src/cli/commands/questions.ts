import type { QuestionReport } from '../../index';
import { openGate, type CommonOptions } from '../open-gate';
import { withProgress } from '../progress';
import { printTable, shortened } from '../tables';
import { plain, print, printJson, quoted } from '../terminal';
import { periodOf, type PeriodOptions } from '../time-arguments';

interface QuestionOptions extends CommonOptions, PeriodOptions {
  namespace?: string;
  profile?: string;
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
  const { namespace = 'default', profile: profileId, order, limit } = options;
  const period = periodOf(options);
  await using gate = await openGate(options);
  const found = await withProgress((onProgress) =>
    gate.questions({ namespace, profileId, order, limit, ...period, onProgress }),
  );
  if (options.json) return printJson(found);
  if (found.length === 0) {
    const what = order === 'failing' ? 'failing question' : 'question';
    return print(plain(`No ${what} in namespace ${quoted(namespace)} matches.`));
  }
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
