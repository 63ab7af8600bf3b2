// The log of decisions, and the names and signs of their kinds.

import { h } from '../core/dom.js';
import { moment } from '../core/format.js';
import { pipelineLink } from '../core/route.js';
import { capitalised } from '../core/text.js';
import { icon } from './icons.js';
import { badge } from './widgets.js';

/** @typedef {import('../core/types.js').Decision} Decision */

/** @type {Record<string, [label: string, symbol: import('./icons.js').Icon, colour?: string]>} */
const kinds = {
  grow: ['Scaled up', 'up', 'grow'],
  shrink: ['Scaled down', 'down', 'shrink'],
  repartition: ['Spread keys anew', 'split', 'spread'],
  hold: ['Held its size', 'pause', 'warning'],
  advise: ['Advised', 'note'],
  withhold: ['Held back by the freeze', 'snow'],
  rescale: ['Resized on request', 'pin'],
  migrate: ['Moved on request', 'move'],
  place: ['Moved tasks', 'move'],
  recover: ['Began to recover', 'again', 'warning'],
  recovered: ['Caught up', 'check'],
  checkpoint: ['Paced its checkpoints', 'note'],
  wait: ['Waited', 'pause', 'warning'],
  fail: ['Failed', 'bad', 'bad'],
  create: ['Created', 'note'],
  update: ['Edited', 'note'],
  start: ['Started', 'play'],
  stop: ['Stopped', 'stop'],
  finish: ['Finished', 'check'],
};

/** @param {Decision} decision */
export function kindOf({ action }) {
  const [label, symbol, colour = 'idle'] = kinds[action] ?? [capitalised(action), 'note'];
  return { label, symbol, colour };
}

/**
 * Whether ALPS changed the plan, and so predicted what it can take.
 * @param {Decision} decision
 */
export const predicts = ({ action }) => ['grow', 'shrink', 'repartition'].includes(action);

/**
 * Gives a decision the name that it has in addresses. Several can share an epoch, and those of one commit a time.
 * @param {Omit<Decision, 'id'>} decision
 * @returns {Decision}
 */
export const identified = (decision) => ({ ...decision, id: `${decision.action}-${decision.epoch}-${Date.parse(decision.at)}` });

/**
 * @param {string} name  of the pipeline
 * @param {Decision} decision
 */
export const decisionLink = (name, { id }) => pipelineLink(name, 'overview', id);

/** @param {Decision} decision */
export function verdictBadge(decision) {
  const checks = Object.values(decision.checks ?? {});
  if (!checks.length) return null;
  const missed = checks.filter((check) => !check.held);
  if (!missed.length) return badge('good', 'Prediction held');
  // Only a stage that can take less than was counted on puts the goal at risk.
  const short = missed.some(({ measured, predicted }) => measured < predicted);
  return short ? badge('warning', 'Prediction too high') : badge('idle', 'Prediction too low');
}

/**
 * @param {string} name
 * @param {Decision[]} decisions  the oldest first
 * @param {Decision|undefined} open
 * @param {() => void} onclick
 */
export function decisionLog(name, decisions, open, onclick) {
  return h(
    'ol.log',
    [...decisions].reverse().map((decision) => {
      const { label, symbol, colour } = kindOf(decision);
      return h(
        'li',
        { key: decision.id },
        h(
          'a',
          { href: decisionLink(name, decision), 'aria-current': decision === open && 'true', onclick },
          h('span.mark', { class: colour }, icon(symbol)),
          h('time', { datetime: decision.at }, moment(decision.at)),
          h('strong', label),
          h('span.reason', decision.reason),
          verdictBadge(decision),
        ),
      );
    }),
  );
}
