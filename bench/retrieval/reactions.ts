/** For each shown target: whether it is relevant, and two draws from 0 to 1. */
export type Reactor = (shown: { isRelevant: boolean; look: number; like: number }[]) => boolean[];

/** Which of the shown targets are used. */
export const REACTORS: Record<string, Reactor> = {
  scorer: (shown) => shown.map(({ isRelevant, like }) => like < (isRelevant ? 0.85 : 0.05)),

  clicks: (shown) =>
    shown.map(
      ({ isRelevant, look, like }, index) =>
        look < 1 / (index + 1) && like < (isRelevant ? 0.8 : 0.08),
    ),

  noisy(shown) {
    let hasStopped = false;
    return shown.map(({ isRelevant, look, like }) => {
      const clicks = !hasStopped && like < (isRelevant ? 0.9 : 0.4);
      hasStopped ||= clicks && look < (isRelevant ? 0.5 : 0.1);
      return clicks;
    });
  },

  blind: (shown) => shown.map(({ like }, index) => like < 0.4 / (index + 1)),

  'no uses': (shown) => shown.map(() => false),
};
