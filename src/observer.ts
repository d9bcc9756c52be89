import type { Observer } from '../domain/ports/observer';

/** The observer's methods, made unable to fail a call. */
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
