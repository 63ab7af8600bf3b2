// How a pipeline is doing, in the same words in the list and on its own page.

import { count, percent } from '../core/format.js';
import { capitalised } from '../core/text.js';
import { badge, tag } from './widgets.js';

/** @typedef {import('../core/types.js').Summary} Summary */

/** @type {Record<string, import('./widgets.js').Tone>} */
const tones = { sick: 'bad', warning: 'warning', healthy: 'good', idle: 'idle' };

/** @type {Record<string, string>} */
const whileRunning = { sick: 'Sick', warning: 'Warning', healthy: 'Healthy' };

/** @param {Summary} pipeline */
export function healthBadge({ health, state }) {
  return badge(tones[health.level], state === 'running' ? whileRunning[health.level] : capitalised(state));
}

/** @param {Summary} pipeline */
export function traits({ engine, controls, share }) {
  return [
    engine === 'flink' && tag('Flink'),
    Boolean(share) && tag(`Heavy: ${percent(share)}`),
    controls.map((control) => tag(capitalised(control))),
  ];
}

/**
 * Flink does not tell what a job has written.
 * @param {Summary} pipeline
 */
export function progress({ engine, records }) {
  return `${count(records.read)} records read${engine === 'flink' ? '' : `, ${count(records.written)} written`}`;
}

/** @param {Summary} pipeline */
export const hasEnded = ({ state }) => state === 'stopped' || state === 'finished';

/** @param {Summary} pipeline */
export const isLate = ({ endless, latency_seconds = 0, goal_seconds }) => endless && latency_seconds > goal_seconds;

/** @param {Summary} pipeline */
export const isBehind = ({ endless, lag, goal_seconds }) => endless && (lag?.seconds ?? 0) > goal_seconds;

/**
 * What arrives or, where the sources cannot tell, what is read.
 * @param {Summary} pipeline
 */
export const loadOf = ({ state, spark, rate }) => (state === 'running' ? (spark?.at(-1) ?? rate) : null);
