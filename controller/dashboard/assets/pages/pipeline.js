// One pipeline: its heading, and the tab that the address names. Only that tab fetches anything.

import { get, path } from '../core/api.js';
import { h } from '../core/dom.js';
import { count, span } from '../core/format.js';
import { pipelineLink } from '../core/route.js';
import { freezeButton, stopOrStartButton } from '../parts/actions.js';
import { healthBadge, isLate, progress, traits } from '../parts/health.js';
import { loading } from '../parts/widgets.js';
import { checkpointsTab } from '../tabs/checkpoints.js';
import { keysTab } from '../tabs/keys.js';
import { mapTab } from '../tabs/map.js';
import { overviewTab } from '../tabs/overview.js';
import { recordsTab } from '../tabs/records.js';
import { rejectsTab } from '../tabs/rejects.js';
import { stagesTab } from '../tabs/stages.js';

/** @typedef {import('../core/types.js').Status} Status */
/** @typedef {import('../main.js').App} App */

/**
 * @typedef {object} Tab
 * @property {(status: Status, signal: AbortSignal) => Promise<void>} [load]  what it needs beyond the status
 * @property {(status: Status) => import('../core/dom.js').Content} view
 */

/** @type {{id: string, label: string, create: (app: App) => Tab, onFlink?: boolean, samples?: boolean}[]} */
const tabs = [
  { id: 'overview', label: 'Overview', create: overviewTab, onFlink: true },
  { id: 'stages', label: 'Stages', create: stagesTab, onFlink: true },
  { id: 'keys', label: 'Hot keys', create: keysTab },
  { id: 'records', label: 'Records', create: recordsTab, samples: true },
  { id: 'map', label: 'Map', create: mapTab, samples: true },
  { id: 'rejects', label: 'Rejects', create: rejectsTab },
  { id: 'checkpoints', label: 'Checkpoints', create: checkpointsTab },
];

/**
 * @param {App} app
 * @param {string} name
 * @returns {import('../main.js').Page}
 */
export function pipelinePage(app, name) {
  /** @type {Status|undefined} */
  let status;
  /** @type {{id: string, tab: Tab}|undefined} */
  let open;

  /** @param {Status} status */
  function openTab(status) {
    const { id, create } = tabsOf(status).find(({ id }) => id === app.route.tab) ?? tabs[0];
    if (open?.id !== id) open = { id, tab: create(app) };
    return open;
  }

  return {
    title: name,
    async load(signal) {
      const first = !status;
      status = /** @type {Status} */ (await get(path`pipelines/${name}`, signal));
      if (first) app.redraw();
      await openTab(status).tab.load?.(status, signal);
    },
    view() {
      if (!status) return loading();
      const { id, tab } = openTab(status);
      return [heading(app, status), tabBar(status, id), h('div.tab', { key: id }, tab.view(status))];
    },
  };
}

/** @param {Status} status */
const tabsOf = ({ engine, group, members }) =>
  tabs.filter((tab) => (engine === 'flink' ? tab.onFlink : !(members && tab.samples) && !(group && tab.id === 'keys')));

/**
 * @param {App} app
 * @param {Status} status
 */
function heading(app, status) {
  const { name, health, endless, latency_seconds, goal_seconds } = status;
  const well = endless && latency_seconds && !isLate(status) ? `It keeps within its goal of ${span(goal_seconds)}. ` : '';
  return h(
    'div.heading',
    h(
      'div.title',
      h('div.pair', h('h1', name), healthBadge(status), traits(status)),
      h('p', { class: health.reason && health.level }, health.reason ?? `${well}${progress(status)}.`),
    ),
    h('div.tools', freezeButton(app, status.freeze), stopOrStartButton(app, status)),
  );
}

/**
 * @param {Status} status
 * @param {string} open
 */
function tabBar(status, open) {
  return h(
    'nav.tabs',
    { 'aria-label': 'Views of this pipeline' },
    tabsOf(status).map(({ id, label }) =>
      h(
        'a',
        { href: pipelineLink(status.name, id), 'aria-current': id === open && 'page' },
        label,
        id === 'rejects' && status.records.rejected > 0 && h('span.tally', count(status.records.rejected)),
      ),
    ),
  );
}
