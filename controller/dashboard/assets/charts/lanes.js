// The lanes of the timeline: load with its forecast, tasks, and latency against the goal.

import { h } from '../core/dom.js';
import { count, exact, plural, rate, span } from '../core/format.js';
import { area, line, plot, roundUp, scale, stroke } from './plot.js';

/** @typedef {import('../core/types.js').Point & {time: number}} Point */
/** @typedef {import('../core/types.js').Band & {time: number}} Expectation */
/** @typedef {import('./plot.js').Spot} Spot */

/**
 * @typedef {object} Frame  what the lanes have in common
 * @property {Point[]} points
 * @property {Point} shown  the one whose numbers are written out
 * @property {(time: number) => number} x
 */

/** Each has a round half, for the line through the middle. */
const tops = [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8];

/**
 * @param {Frame} frame
 * @param {Expectation[]} ahead
 */
export function loadLane({ points, shown, x }, ahead) {
  const past = runs(points, (point) => point.forecast).map((run) => run.map(({ time, forecast }) => ({ time, ...forecast })));
  const last = points[points.length - 1];
  // The forecast opens from the load that it was made at.
  const future = ahead.length ? [{ time: last.time, value: last.load, low: last.load, high: last.load }, ...ahead] : [];
  const bands = /** @type {Expectation[][]} */ ([...past, future]);
  const highest = Math.max(1, ...points.map((point) => point.load));
  // One wild forecast must not flatten the load.
  const top = roundUp(Math.max(1.05 * highest, ...ahead.map((band) => Math.min(band.high, 2 * highest))), tops);
  const y = scale(top, 0);
  /** @type {(run: Expectation[], edge: 'low'|'value'|'high') => Spot[]} */
  const along = (run, edge) => run.map((band) => [x(band.time), y(band[edge])]);
  const loads = runs(points).map((run) => spots(run, x, (point) => y(point.load)));
  return lane(
    'Load',
    'tall',
    top,
    rate,
    [
      key('load', `${rate(shown.load)} arrive`),
      key('band', shown.forecast ? `forecast ${count(shown.forecast.low)} to ${rate(shown.forecast.high)}` : 'forecast'),
    ],
    [
      stroke('fill load', loads.map(area).join('')),
      stroke('band', bands.map((run) => line([...along(run, 'high'), ...along(run, 'low').reverse()])).join('')),
      stroke('line dashed forecast', line(along(future, 'value'))),
      stroke('line load', loads.map(line).join('')),
    ],
  );
}

/**
 * @param {Frame} frame
 * @param {number} [fixed]  the size that the saving is counted against
 */
export function tasksLane({ points, shown, x }, fixed = 0) {
  const most = Math.max(fixed, ...points.map((point) => point.tasks));
  const top = 2 * Math.ceil(roundUp(most + 1, tops) / 2);
  const y = scale(top, 0);
  const steps = runs(points).map((run) =>
    run.flatMap(
      (point, i) =>
        /** @type {Spot[]} */ ([
          [x(run[i - 1]?.time ?? startOf(point)), y(point.tasks)],
          [x(point.time), y(point.tasks)],
        ]),
    ),
  );
  return lane(
    'Tasks',
    '',
    top,
    exact,
    [key('tasks', plural(Math.round(shown.tasks), 'task')), fixed > 0 && key('rule', `a fixed size would need ${fixed}`)],
    [
      stroke('fill tasks', steps.map(area).join('')),
      stroke('line dashed rule', fixed ? `M0 ${y(fixed)}H100` : ''),
      stroke('line tasks', steps.map(line).join('')),
    ],
  );
}

/**
 * @param {Frame} frame
 * @param {number} goal  0 where none applies
 */
export function latencyLane({ points, shown, x }, goal) {
  // Lag tells of delay also where nothing is timed: on Flink, and while no record gets through.
  const lag = (/** @type {Point} */ point) => (goal > 0 ? (point.lag_seconds ?? 0) : 0);
  const latency = (/** @type {Point} */ point) => point.latency_seconds ?? 0;
  const delay = (/** @type {Point} */ point) => Math.max(latency(point), lag(point));
  const top = roundUp(Math.max(1e-3, 1.15 * goal, ...points.map(delay)), tops);
  const y = scale(top, 0);
  /** @type {(some: Point[][], value: (point: Point) => number) => string} */
  const lines = (some, value) => some.map((run) => line(spots(run, x, (point) => y(value(point))))).join('');
  const late = runs(points, (point) => goal > 0 && delay(point) > goal).map((run) =>
    area([
      [x(startOf(run[0])), 0],
      [x(run[run.length - 1].time), 0],
    ]),
  );
  return lane(
    'Latency',
    '',
    top,
    span,
    [
      key('latency', `p99 ${span(shown.latency_seconds)}`),
      goal > 0 && [key('lag', `lag ${span(lag(shown))}`), key('goal', `goal ${span(goal)}`)],
    ],
    [
      stroke('late', late.join('')),
      stroke('line dashed goal', goal ? `M0 ${y(goal)}H100` : ''),
      stroke('line lag', goal ? lines(runs(points), lag) : ''),
      stroke('line latency', lines(runs(points, latency), latency)),
    ],
  );
}

/** @param {Point} point */
export const startOf = (point) => point.time - 1000 * point.seconds;

/**
 * A time without load is one point, however long. It is drawn level, or a burst would seem to fade through all of it.
 * @param {Point[]} run
 * @param {(time: number) => number} x
 * @param {(point: Point) => number} y
 * @returns {Spot[]}
 */
function spots(run, x, y) {
  return run.flatMap((point, i) => {
    const times = point.load ? [point.time] : [Math.max(startOf(point), run[i - 1]?.time ?? 0), point.time];
    return times.map((time) => /** @type {Spot} */ ([x(time), y(point)]));
  });
}

/**
 * Cuts points into runs with no gap, so that no line is drawn through a time when nothing was measured.
 * @param {Point[]} points
 * @param {(point: Point) => unknown} [has]
 */
function runs(points, has = () => true) {
  /** @type {Point[][]} */
  const all = [];
  for (const point of points.filter(has)) {
    const run = all.at(-1);
    if (run && startOf(point) - run[run.length - 1].time < 500 * point.seconds + 250) run.push(point);
    else all.push([point]);
  }
  return all;
}

/**
 * @param {string} kind
 * @param {string} label
 */
const key = (kind, label) => h('span.key', { class: kind }, label);

/**
 * @param {string} title
 * @param {string} kind
 * @param {number} top
 * @param {(value: number) => string} write
 * @param {import('../core/dom.js').Content} keys
 * @param {import('../core/dom.js').Content} drawing
 */
function lane(title, kind, top, write, keys, drawing) {
  return h(
    'div.lane',
    { class: kind },
    h('div.legend', h('h3', title), keys),
    h(
      'div.canvas',
      h(
        'div.scale',
        { 'aria-hidden': 'true' },
        [write(top), write(top / 2), '0'].map((label) => h('span', label)),
      ),
      plot(stroke('grid', 'M0 0H100M0 50H100M0 100H100'), drawing),
    ),
  );
}
