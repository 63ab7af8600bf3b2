// The groups and the pipelines, the sick first, under one line that says whether all is well.

import { sparkline } from '../charts/plot.js';
import { get, path, Refusal } from '../core/api.js';
import { h } from '../core/dom.js';
import { count, dash, exact, moment, percent, plural, rate, span } from '../core/format.js';
import { pipelineLink } from '../core/route.js';
import { freezeButton, freezeNotice } from '../parts/actions.js';
import { predicts } from '../parts/decisions.js';
import { healthBadge, isBehind, isLate, loadOf, progress, traits } from '../parts/health.js';
import { icon } from '../parts/icons.js';
import { census } from '../parts/sharing.js';
import { button, code, empty, loading, meter, panel, table, tiles } from '../parts/widgets.js';

/** @typedef {import('../core/types.js').Summary} Summary */
/** @typedef {import('../core/types.js').Overview} Overview */
/** @typedef {Overview['totals']} Totals */
/** @typedef {import('../core/dom.js').Content} Content */
/** @typedef {import('../parts/widgets.js').Tone} Tone */

/** Only this many rows are fetched until more are asked for, so that thousands of pipelines cost no more than a screenful. */
const pageLength = 50;
const mostRows = 1000;

/** No name has these signs. */
const isSelector = (/** @type {string} */ search) => /[=!(]/.test(search);

/** @type {import('../parts/widgets.js').Column<Summary>[]} */
const columns = [
  { title: 'Pipeline', kind: 'lead', cell: nameCell },
  { title: 'Health', kind: 'health', cell: healthBadge },
  { title: 'Load', kind: 'load', cell: loadCell },
  { title: 'Latency', kind: 'latency', cell: latencyCell },
  {
    title: 'Lag',
    kind: 'number',
    cell: (p) => figure(count(p.lag?.records), p.lag?.seconds && span(p.lag.seconds), isBehind(p)),
  },
  { title: 'Tasks', kind: 'number', cell: (p) => figure(p.tasks ? exact(p.tasks) : dash) },
  {
    title: 'Saved',
    kind: 'number',
    cell: (p) => figure(percent(p.saving?.share), p.saving && `vs ${p.saving.fixed_tasks} fixed`),
  },
];

/**
 * @param {import('../main.js').App} app
 * @returns {import('../main.js').Page}
 */
export function pipelinesPage(app) {
  /** @type {Overview|undefined} */
  let overview;
  let search = '';
  let length = pageLength;
  /** Why the search cannot be understood, as while a selector is half typed. */
  let mistake = '';

  /** @param {any} event */
  function oninput(event) {
    [search, length] = [event.target.value.trim(), pageLength];
    app.refresh();
  }

  function showMore() {
    length += pageLength;
    app.refresh();
  }

  /** @param {Overview} overview */
  function list({ pipelines, matches }) {
    return panel(
      'Pipelines',
      h('input', { type: 'search', placeholder: 'Name, or label=value', 'aria-label': 'Filter by name or label', oninput }),
      matches
        ? table('pipelines', columns, pipelines, ({ name }) => name)
        : empty(
            `No pipeline has such ${isSelector(search) ? 'labels' : 'a name'}`,
            mistake || 'Clear the filter to see them all.',
          ),
      matches > pipelines.length &&
        h('footer', `${pipelines.length} of ${exact(matches)}`, length < mostRows && button('Show more', showMore)),
    );
  }

  return {
    title: 'Pipelines',
    async load(signal) {
      try {
        const asked = path`overview?${isSelector(search) ? 'selector' : 'search'}=${search}&limit=${length}`;
        [overview, mistake] = [await get(asked, signal), ''];
      } catch (failure) {
        if (!overview || !(failure instanceof Refusal) || failure.status !== 422) throw failure;
        [overview, mistake] = [{ ...overview, matches: 0, pipelines: [] }, failure.message];
      }
    },
    view() {
      if (!overview) return loading();
      const { totals, freeze } = overview;
      if (!totals.pipelines) {
        return empty(
          'No pipelines yet',
          'Write one with ',
          code('tsalps init FILE > pipeline.yaml'),
          ' and start it with ',
          code('tsalps apply pipeline.yaml'),
          '. It appears here at once.',
        );
      }
      return [
        h('div.heading', verdict(overview), h('div.tools', freezeButton(app, freeze))),
        freezeNotice(freeze),
        figures(totals),
        totals.groups > 0 && groupList(overview),
        list(overview),
      ];
    },
  };
}

/** @param {Overview} overview */
function groupList({ groups, totals }) {
  return panel(
    'Groups',
    h('span.faint', 'Pipelines that read one source run as one job.'),
    table('pipelines', [{ ...columns[0], title: 'Group' }, ...columns.slice(1)], groups, ({ name }) => name),
    totals.groups > groups.length && h('footer', `${groups.length} of ${exact(totals.groups)}`),
  );
}

/** @param {Overview} overview */
function verdict({ totals, groups }) {
  const { sick, warning, healthy } = totals.levels;
  const ailing = groups.filter(({ health }) => health.reason).length;
  /** @type {(tone: Tone, text: string) => Content} */
  const say = (tone, text) => h('h1.verdict', { class: tone }, icon(tone), text);
  if (sick) return say('bad', `${plural(sick, 'pipeline')} ${sick === 1 ? 'needs' : 'need'} attention`);
  if (warning) return say('warning', `${plural(warning, 'pipeline')} ${warning === 1 ? 'has' : 'have'} a warning`);
  if (ailing) return say('warning', `${plural(ailing, 'group')} ${ailing === 1 ? 'has' : 'have'} a warning`);
  return healthy ? say('good', 'All is well') : say('idle', 'Nothing is running');
}

/** @param {Totals} totals */
function figures({ pipelines, running, load, backlog, tasks, task_seconds: used, saved_task_seconds: saved }) {
  return tiles([
    { label: 'Running', value: exact(running), note: `of ${plural(pipelines, 'pipeline')}` },
    { label: 'Load', value: rate(load), note: `${count(backlog)} waiting` },
    { label: 'Tasks', value: exact(tasks), note: 'at work now' },
    { label: 'Saved', value: used ? percent(saved / (saved + used)) : dash, note: 'against fixed sizes' },
  ]);
}

/** @param {Summary} pipeline */
function nameCell(pipeline) {
  const { name, health, state, members, last_decision: last } = pipeline;
  const change = state === 'running' && last && predicts(last) && `${moment(last.at)} ${last.reason}`;
  const news = members
    ? [census(members), health.reason && `; ${health.reason}`]
    : (health.reason ?? (change || progress(pipeline)));
  return [h('div.pair', h('a', { href: pipelineLink(name) }, name), traits(pipeline)), h('small', news)];
}

/** @param {Summary} pipeline */
function loadCell(pipeline) {
  if (pipeline.group) return h('small.group', `in ${pipeline.group}`);
  return h('div.pair', h('span.spark', sparkline(pipeline.spark ?? [])), rate(loadOf(pipeline)));
}

/** @param {Summary} pipeline */
function latencyCell(pipeline) {
  const { endless, latency_seconds, goal_seconds } = pipeline;
  if (!endless || pipeline.state !== 'running') return figure(span(latency_seconds));
  return [
    h(
      'div',
      h('span', { class: isLate(pipeline) && 'over' }, span(latency_seconds)),
      h('span.faint', ` / goal ${span(goal_seconds)}`),
    ),
    meter((latency_seconds ?? 0) / goal_seconds, isLate(pipeline) ? 'bad' : 'good'),
  ];
}

/**
 * @param {string} value
 * @param {string|0} [note]
 * @param {boolean} [over]
 */
const figure = (value, note, over) => [h('div', { class: over && 'over' }, value), h('small', note || '')];
