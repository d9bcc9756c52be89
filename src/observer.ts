import type { Observer } from '../domain/ports/observer';

/** Wraps the observer's methods, so that what they throw is ignored. */
export function harmless(observer: Observer = {}) {
  const guard = <Report>(method?: (report: Report) => unknown) =>
    method &&
    ((report: Report) => void new Promise((resolve) => resolve(method(report))).catch(() => {}));
  return {
    onOutcomes: guard(observer.onOutcomes?.bind(observer)),
    onBatch: guard(observer.onBatch?.bind(observer)),
    onError: guard(observer.onError?.bind(observer)),
  };
}
