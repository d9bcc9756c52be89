import { profileIdentity, type Profile } from '../gate/key';
import { EXAMPLES_PER_HOUR, hourAt, SAMPLE_SIZE } from '../trust/example';

/** The first examples of a profile join at any pace. It takes a second sample to replace those, and a checkpoint. */
const LASTING = 2 * SAMPLE_SIZE + 100;

/**
 * Tells which requests of a long log are late enough to stay in trust's sample. Each request that has
 * a use is given twice, in time order: all to `expect`, and then all to `mayLast`.
 */
export class LastingExamples {
  private readonly profiles = new Map<string, { hour: number; inHour: number; toCome: number }>();

  expect(profile: Profile, atMs: number): void {
    this.count(profile, atMs, 1);
  }

  mayLast(profile: Profile, atMs: number): boolean {
    return this.count(profile, atMs, -1) < LASTING;
  }

  private count(profile: Profile, atMs: number, change: 1 | -1): number {
    const identity = profileIdentity(profile);
    const state = this.profiles.get(identity) ?? { hour: NaN, inHour: 0, toCome: 0 };
    this.profiles.set(identity, state);
    // The sign keeps an hour of the second round apart from the same hour of the first.
    const hour = change * hourAt(profile, atMs).hour;
    [state.hour, state.inHour] = [hour, hour === state.hour ? state.inHour + 1 : 1];
    if (state.inHour <= EXAMPLES_PER_HOUR) state.toCome += change;
    return state.toCome;
  }
}
