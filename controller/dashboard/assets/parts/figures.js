// The row of figures at the top of a pipeline's overview.

import { count, dash, exact, percent, plural, rate, span } from '../core/format.js';
import { hasEnded, isBehind, isLate, loadOf } from './health.js';
import { tiles } from './widgets.js';

/** @typedef {import('../core/types.js').Status} Status */
/** @typedef {import('../core/types.js').Point} Point */
/** @typedef {import('./widgets.js').Figure} Figure */

/**
 * @param {Status} status
 * @param {Point[]} points  of its timeline
 */
export function figures(status, points) {
  const { saving } = status;
  return tiles([
    ...(hasEnded(status) && points.length ? peaks(status, points) : present(status)),
    {
      label: 'Saved',
      value: percent(saving?.share),
      note: saving ? `against ${plural(saving.fixed_tasks, 'fixed task')}` : 'against a fixed size',
    },
  ]);
}

/** @param {Status} status */
const goalNote = ({ endless, goal_seconds }) => (endless ? `the goal is ${span(goal_seconds)}` : 'input that ends has no goal');

/**
 * @param {Status} status
 * @returns {Figure[]}
 */
function present(status) {
  const { lag, tasks, stages, group } = status;
  return [
    { label: 'Load', value: rate(loadOf(status)), note: `${rate(status.rate)} read` },
    { label: 'Latency, p99', value: span(status.latency_seconds), note: goalNote(status), tone: isLate(status) && 'bad' },
    {
      label: 'Lag',
      value: count(lag?.records),
      tone: isBehind(status) && 'bad',
      note: lag ? `waiting${lag.seconds ? `: ${span(lag.seconds)} of input` : ''}` : 'not known now',
    },
    {
      label: 'Tasks',
      value: tasks ? exact(tasks) : dash,
      note: group ? 'its group has them' : `in ${plural(stages.length, 'stage')}`,
    },
  ];
}

/**
 * Of a pipeline that has ended, the highest that each figure was says more than a dash.
 * @param {Status} status
 * @param {Point[]} points
 * @returns {Figure[]}
 */
function peaks(status, points) {
  const highest = (/** @type {(point: Point) => number} */ value) => Math.max(...points.map(value));
  const latency = highest((point) => point.latency_seconds ?? 0);
  const late = status.endless && latency > status.goal_seconds;
  return [
    { label: 'Peak load', value: rate(highest((point) => point.load)), note: 'while it ran' },
    { label: 'Worst latency, p99', value: span(latency || null), note: goalNote(status), tone: late && 'bad' },
    { label: 'Longest lag', value: count(highest((point) => point.backlog)), note: 'waited at once' },
    {
      label: 'Most tasks',
      value: exact(Math.ceil(highest((point) => point.tasks))),
      note: `in ${plural(status.stages.length, 'stage')}`,
    },
  ];
}
