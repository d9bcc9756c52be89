import { z } from 'zod';
import { SIGNALS, type Signal } from '../../domain/gate/signal';
import type { LoggedEvent } from '../../domain/reading/logged-event';
import type { ExportedRequest } from '../../domain/requests/listed-request';
import { eventPages, requestPages } from '../../domain/upkeep/exports';
import { fields, parse } from '../input/parse';
import { parseSelector } from '../input/selector';
import { periodFields, periodOf } from '../input/time';
import { oneOf, onProgress } from '../input/values';
import type { Lifecycle } from '../lifecycle';
import type { Context } from './context';
import type { JobOptions, Period, Selector } from './upkeep';

/** Both give the matching rows in order of arrival. Together they hold all that `erase` would remove. */
export interface Exporting {
  exportEvents(
    selector: Selector,
    options?: JobOptions & Period & { signal?: Signal | readonly Signal[] | undefined },
  ): AsyncIterableIterator<LoggedEvent>;
  exportRequests(
    selector: Selector,
    options?: JobOptions & Period,
  ): AsyncIterableIterator<ExportedRequest>;
}

const signals = z.preprocess(
  (given) => [given].flat(),
  z.array(oneOf(SIGNALS)).min(1, 'must name a signal'),
);
const requestOptions = fields({ ...periodFields, onProgress });
const eventOptions = fields({ ...requestOptions.shape, signal: signals.optional() });

export function exporting(context: Context, lifecycle: Lifecycle): Exporting {
  /** Each page is a call of its own, so that an iterator left unfinished does not hold up `close`. */
  async function* rowsOf<Row>(open: () => AsyncGenerator<Row[]>): AsyncGenerator<Row> {
    const pages = open();
    const nextPage = lifecycle.track(() => pages.next());
    for (let page = await nextPage(); !page.done; page = await nextPage())
      for (const row of page.value) yield row;
  }
  const filterOf = (selector: Selector, period: Period) => ({
    ...parseSelector(selector),
    ...periodOf(period, ['options']),
  });

  return {
    exportEvents: (selector, options = {}) =>
      rowsOf(() => {
        const { onProgress: report, signal, ...period } = parse(eventOptions, options, ['options']);
        return eventPages(
          { ...context, report },
          { ...filterOf(selector, period), signals: signal },
        );
      }),

    exportRequests: (selector, options = {}) =>
      rowsOf(() => {
        const { onProgress: report, ...period } = parse(requestOptions, options, ['options']);
        return requestPages({ ...context, report }, filterOf(selector, period));
      }),
  };
}
