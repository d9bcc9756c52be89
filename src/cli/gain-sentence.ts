import type { Gain } from '../index';
import { counted } from './terminal';

/** The gain, its range and the verdict, or what is missing for one. */
export function gainSentence(gain: Gain | undefined): string {
  if (!gain)
    return 'No verdict yet: no request had a holdout, so give show() the option holdout: 0.1.';
  const { requests, changed, heldOut, actorsMissing, points, verdict } = gain;
  const all = counted(requests, 'request');
  if (changed === 0)
    return `No verdict yet: feedback has changed the first result in none of ${all}, so there is nothing to compare.`;
  if (actorsMissing > 0)
    return `No verdict yet: feedback changed the first result in ${changed.toLocaleString('en-US')} of ${all}, ${heldOut.toLocaleString('en-US')} of them held out, and a verdict needs such requests from ${counted(actorsMissing, 'more user')} on the smaller side.`;

  // A bound that is close to 0 gets more digits, so that it does not seem to contradict the verdict.
  const number = (value: number) =>
    Math.abs(value) < 0.1 && value !== 0 ? value.toPrecision(1) : value.toFixed(1);
  const signed = (value: number) => (value > 0 ? '+' : '') + number(value);
  const { estimate, low, high } = points;
  const measured = `the first result is used in ${number(Math.abs(estimate))} ${estimate < 0 ? 'fewer' : 'more'} of every 100 requests (95% range ${signed(low)} to ${signed(high)}, from ${all})`;
  return verdict === 'unclear'
    ? `No verdict yet: with feedback ${measured}, and it takes more requests or a larger holdout to rule out chance.`
    : `Feedback ${verdict}: ${measured}.`;
}
