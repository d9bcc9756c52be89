import { printTable, ratio, whole } from '../report';
import { foldgate, limit, literal, peer, type Contender } from './contenders';
import { CALLERS, forMs, interleaved, rate } from './measure';
import { newPlace, type Engine, type Settings } from './places';
import { HELD_OUT, WORKLOADS, ZIPF, type Workload } from './workloads';

/** Each contender keeps its database from round to round, so the faster ones work on larger tables. */
async function contest(
  engine: Engine,
  callers: number,
  workload: Workload,
  contenders: Contender[],
  settings: Settings,
): Promise<number[]> {
  const [rounds, roundMs] = settings.isQuick ? [3, 150] : [5, 1000];
  const entries = [];
  for (const contender of contenders) {
    const place = await newPlace(engine, settings);
    entries.push({ place, writer: await contender(place), next: workload(settings.seed) });
  }
  const rates = await interleaved(
    rounds,
    entries.map(
      ({ writer, next }) =>
        () =>
          rate(callers, () => writer.write(next()), forMs(roundMs)),
    ),
    contenders.indexOf(peer),
  );
  for (const { place, writer } of entries) {
    await writer.close();
    await place[Symbol.asyncDispose]();
  }
  return rates;
}

export async function baselines(settings: Settings): Promise<void> {
  const rows = [['Zipf keys', 'foldgate', 'peer', 'literal', 'limit', 'to peer', 'to literal']];
  for (const engine of settings.engines) {
    const others = engine === 'sqlite' ? [peer, literal, limit] : [peer, literal];
    const row = (name: string, own: number, [peerRate, literalRate, limitRate]: number[]) =>
      rows.push([
        `${engine}, ${name}`,
        whole(own),
        whole(peerRate!),
        whole(literalRate!),
        limitRate ? whole(limitRate) : '',
        ratio(own, peerRate!),
        ratio(own, literalRate!),
      ]);

    const [many, ...rivals] = await contest(
      engine,
      CALLERS,
      ZIPF,
      [foldgate(), ...others],
      settings,
    );
    row(`${CALLERS} callers`, many!, rivals);
    const [queue, manual, ...single] = await contest(
      engine,
      1,
      ZIPF,
      [foldgate(), foldgate({ writerQueue: false }), ...others],
      settings,
    );
    row('1 caller, queue', queue!, single);
    row('1 caller, manual', manual!, single);
  }
  await printTable('Writes per second', rows);
}

export async function workloads(settings: Settings): Promise<void> {
  const shapes = Object.entries(settings.isQuick ? WORKLOADS : { ...WORKLOADS, ...HELD_OUT }).slice(
    1,
  );
  const rows = [
    [`${CALLERS} callers`, ...settings.engines.flatMap((engine) => [engine, 'peer', 'to peer'])],
  ];
  for (const [name, workload] of shapes) {
    const row = [name];
    for (const engine of settings.engines) {
      const [own, peerRate] = await contest(
        engine,
        CALLERS,
        workload,
        [foldgate(), peer],
        settings,
      );
      row.push(whole(own!), whole(peerRate!), ratio(own!, peerRate!));
    }
    rows.push(row);
  }
  await printTable('Writes per second on other workloads', rows);
}
