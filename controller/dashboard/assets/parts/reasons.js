// One decision in plain words: what was seen, what was worked out, and whether it came true.

import { h } from '../core/dom.js';
import { count, moment, percent, plural, rate, span } from '../core/format.js';
import { kindOf, predicts, verdictBadge } from './decisions.js';
import { icon } from './icons.js';
import { code, meter } from './widgets.js';

/** @typedef {import('../core/types.js').Decision} Decision */
/** @typedef {import('../core/dom.js').Content} Content */

/** @type {Record<string, string>} */
const limits = {
  bounds: 'the most tasks that its file allows',
  cores: 'the processor',
  sink: 'a sink that takes no more',
  slots: 'a lack of free slots',
  key: 'one key that may not be split',
  gain: 'something that its tasks share',
  source: 'a source that does not deliver',
  stalled: 'a partition that cannot be read',
  outage: 'a source that is out',
  partitions: 'the partitions of its source',
  tuned: 'the size that trials have shown to be enough',
};

/** A stage whose hottest task changes by less than this was not what a decision was about. */
const noticeable = 0.005;
/** A backlog of more than this many seconds makes a size visibly larger than the load asks for. */
const noticeableLag = 0.1;

/** @param {string} limit */
export const limitInWords = (limit) => limits[limit] ?? limit;

/** @param {Content} text */
const strong = (text) => h('strong', text);

/** @param {Decision} decision */
export function reasons(decision) {
  const { label, symbol, colour } = kindOf(decision);
  /** @type {import('../core/types.js').Numbers} */
  const numbers = decision.numbers ?? {};
  const { sources = [], stages = [], outlook, recovery, tasks } = numbers;
  const changed = stages.filter((sizing) => Math.abs(sizing.load - sizing.predicted) > noticeable || sizing.limit);
  const behind = sources.some(({ backlog, arrivals }) => backlog > noticeableLag * arrivals);
  const telling = changed.length ? changed : stages;
  return h(
    'article.reasons',
    { key: decision.id },
    h('h3', h('span.mark', { class: colour }, icon(symbol)), label, h('time', moment(decision.at))),
    h('p.summary', decision.reason),
    part('What it saw', [...sources.map((source) => demand(source, sources.length > 1)), ...telling.flatMap(cost)]),
    part('What it worked out', [
      ...telling.map((stage) => sizing(stage, behind)),
      ...(outlook ? [restart(outlook)] : []),
      ...(recovery ? [failure(recovery)] : []),
    ]),
    part(
      'Where the tasks went',
      Object.entries(tasks ?? {}).map(([worker, n]) => h('p', `${plural(n, 'task')} on ${worker}`)),
    ),
    part(['How it turned out', verdictBadge(decision)], predicts(decision) ? verdicts(decision) : []),
  );
}

/**
 * @param {Content} title
 * @param {Content[]} lines
 */
const part = (title, lines) => lines.length > 0 && h('section', h('h4', title), lines);

/**
 * @param {import('../core/types.js').Demand} source
 * @param {boolean} named
 */
function demand({ stage, arrivals, forecast, backlog, stalled }, named) {
  return h(
    'p',
    strong(rate(arrivals)),
    ' arrived',
    named && [' at ', code(stage)],
    forecast.high > 0 && `, and ${count(forecast.low)} to ${rate(forecast.high)} were expected next`,
    '. ',
    backlog >= 1 ? [strong(count(backlog)), ' waited.'] : 'Nothing waited.',
    Boolean(stalled) && ` ${count(stalled)} could not be read.`,
  );
}

/** @param {import('../core/types.js').Sizing} stage */
function cost({ stage, seconds_a_record, hot_key, hot_share }) {
  return h(
    'p',
    'A record took ',
    strong(span(seconds_a_record)),
    ' in ',
    code(stage),
    '.',
    hot_key && [' The key ', h('q', hot_key), ' had ', strong(percent(hot_share)), ' of the records.'],
  );
}

/**
 * @param {import('../core/types.js').Sizing} stage
 * @param {boolean} behind
 */
function sizing({ stage, rate: needed, load, predicted, ceiling, floor, limit }, behind) {
  /** @type {(label: string, share: number) => Content} */
  const bar = (label, share) =>
    h('div.gauge', h('span', label), meter(share, share > (ceiling || 1) ? 'bad' : 'working'), strong(percent(share)));
  return [
    h(
      'p',
      'To take ',
      strong(rate(needed)),
      behind && ', catching up included',
      ', the busiest task of ',
      code(stage),
      ' needs this much of its time',
      Boolean(ceiling) && ` (the goal allows ${percent(ceiling)})`,
      ':',
    ),
    Math.abs(load - predicted) > noticeable ? [bar('Old plan', load), bar('New plan', predicted)] : bar('This plan', load),
    Boolean(floor) && h('p', `Its floor was ${plural(floor ?? 0, 'task')}.`),
    limit && h('p', `It is limited by ${limitInWords(limit)}.`),
  ];
}

/** @param {import('../core/types.js').Outlook} outlook */
function restart({ capacity, seconds, peak, pause_seconds }) {
  return h(
    'p',
    'The plan takes ',
    strong(rate(capacity)),
    `, and up to ${rate(peak)} are forecast for the next `,
    `${span(seconds)}. A change is a restart, which pauses it for ${span(pause_seconds)}.`,
  );
}

/** @param {import('../core/types.js').Recovery} recovery */
function failure({ worst_seconds, goal_seconds, catch_up_tasks, catch_up_capacity, checkpoint_work_seconds }) {
  return h(
    'p',
    worst_seconds ? ['A recovery would take up to ', strong(span(worst_seconds))] : 'A recovery would never end',
    `, for a goal of ${span(goal_seconds)}. It would catch up with ${plural(catch_up_tasks, 'task')}, at `,
    `${rate(catch_up_capacity)}. A checkpoint takes ${span(checkpoint_work_seconds)} of a core.`,
  );
}

/** @param {Decision} decision */
function verdicts({ checks = {} }) {
  const lines = Object.entries(checks).map(([stage, { predicted, measured }]) =>
    h(
      'p',
      'It predicted that ',
      code(stage),
      ' could take ',
      strong(rate(predicted)),
      ', and then measured ',
      strong(rate(measured)),
      '.',
    ),
  );
  return lines.length ? lines : [h('p.faint', 'Not known: the stage has not worked on this plan long enough.')];
}
