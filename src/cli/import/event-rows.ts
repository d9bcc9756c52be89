import { badData } from '../cli-error';
import { quoted } from '../terminal';
import { idOf, isNothing, textOf } from './cells';
import { EVENT_FIELDS, type Field } from './fields';
import { itemsOf } from './items';
import { assertOneId, itemsIn, listIn } from './lists';
import type { Cells, RowKind } from './row-kind';
import { numberIn, type Signals } from './signals';

const isTrue = (value: unknown) => textOf(value)?.toLowerCase() === 'true' || undefined;

function numberOf(value: unknown): number | undefined {
  const text = textOf(value);
  return text === undefined ? undefined : numberIn(text);
}

/** An empty `separator` says that each cell is one target, exactly as written. */
export function eventRows(signals: Signals, separator: string | undefined): RowKind {
  function targetsIn(cells: Cells): unknown {
    const given = cells.raw('targetId');
    if (typeof given !== 'string' || separator === '' || cells.isOfExport) return given;
    if (separator !== undefined) return itemsIn(given, separator);
    return cells.isCsv ? listIn(given) : given;
  }

  function targetOf(cells: Cells): unknown {
    const targetId = idOf(cells.value('targetId'));
    // In an export, a vote on a request that showed nothing has an empty target.
    if (targetId === undefined)
      return cells.raw('targetId') === '' && !cells.isCsv ? '' : undefined;
    return targetId;
  }

  return {
    fields: EVENT_FIELDS,
    needed: signals.needsColumn ? ['targetId', 'signal'] : ['targetId'],
    itemsOf: (values, cells, pathOf) => itemsOf(values, pathOf, targetsIn(cells)),

    rowOf(cells, idEnding) {
      const said = cells.value('signal');
      if (typeof said === 'object' && signals.needsColumn)
        throw badData('the signal is a list or an object. Give the path of one value in it.');
      // In an export these two are not signals to be mapped. In any other log they may be.
      const isOfMove = cells.isOfExport && (said === 'reset' || said === 'moved');
      const { signal, weight } = isOfMove
        ? { signal: said }
        : signals.meaningOf(textOf(said) ?? '');
      if (signal === 'skip') return undefined;

      const [targetId, id] = [targetOf(cells), idOf(cells.value('id'))];
      // An item of a list is one id, whatever it looks like.
      if (
        typeof targetId === 'string' &&
        separator === undefined &&
        !cells.isOfExport &&
        !idEnding
      ) {
        if (cells.isCsv && isNothing(targetId))
          throw badData(`targetId is ${quoted(targetId)}, which means none.`, 'list');
        assertOneId(targetId, 'targetId', { isOfLists: false });
      }
      // In any other log than an export, a column of such a name may mean something else.
      const ofExport = (field: Field) => (cells.isOfExport ? cells.value(field) : undefined);
      return {
        targetId,
        signal,
        id: typeof id === 'string' ? id + idEnding : id,
        askerId: idOf(ofExport('askerId')),
        mode: textOf(cells.value('mode')),
        weight: weight ?? numberOf(cells.value('weight')),
        claim: cells.value('claim'),
        moved: signal === 'moved' ? cells.value('moved') : undefined,
        sharedBy: numberOf(cells.value('sharedBy')),
        queryErased: isTrue(cells.value('queryErased')),
        rankingOnly: isTrue(ofExport('rankingOnly')),
        sketch: ofExport('sketch'),
        basePosition: numberOf(ofExport('basePosition')),
      };
    },
  };
}
