// A pipeline at a glance: its figures, its graph, why nothing is being done now, and its timeline with the decisions.

import { stageGraph } from '../charts/graph.js';
import { timelineChart } from '../charts/timeline.js';
import { get, path } from '../core/api.js';
import { h } from '../core/dom.js';
import { moment } from '../core/format.js';
import { capitalised } from '../core/text.js';
import { decisionLink, decisionLog, identified, predicts } from '../parts/decisions.js';
import { figures } from '../parts/figures.js';
import { hasEnded } from '../parts/health.js';
import { icon } from '../parts/icons.js';
import { reasons } from '../parts/reasons.js';
import { sharingPanel } from '../parts/sharing.js';
import { badge, empty, loading, panel } from '../parts/widgets.js';

/** @typedef {import('../core/types.js').Decision} Decision */
/** @typedef {import('../core/types.js').Status} Status */

const spans = [60, 300, 3600, 86400];

/** @type {Record<string, import('../parts/widgets.js').Tone>} */
const causeTones = { steady: 'good', limited: 'warning', blind: 'warning', troubled: 'bad', recovering: 'bad', failed: 'bad' };

/**
 * @param {import('../main.js').App} app
 * @returns {import('../pages/pipeline.js').Tab}
 */
export function overviewTab(app) {
  /** @type {import('../core/types.js').Timeline|undefined} */
  let timeline;
  /** @type {Decision[]} */
  let decisions = [];
  let shownSpan = spans[1];
  const chart = timelineChart(app.redraw);
  const graph = stageGraph(app.redraw);

  const spanButtons = () =>
    h(
      'div.segments',
      { role: 'group', 'aria-label': 'How far back' },
      spans.map((seconds) =>
        h(
          'button',
          {
            type: 'button',
            'aria-pressed': String(seconds === shownSpan),
            onclick() {
              shownSpan = seconds;
              app.refresh();
            },
          },
          seconds < 3600 ? `${seconds / 60} min` : `${seconds / 3600} h`,
        ),
      ),
    );

  return {
    async load(status, signal) {
      const { name } = status;
      // The chart of one that has ended stays at its last moments, however long ago those were.
      const seconds = hasEnded(status) ? 0 : shownSpan;
      const [measured, explanation] = await Promise.all([
        get(path`pipelines/${name}/timeline?seconds=${seconds}`, signal),
        get(path`pipelines/${name}/decisions`, signal),
      ]);
      // One that is being read stays, also when the server's log has moved past it.
      const open = decisions.find(({ id }) => id === app.route.item);
      [timeline, decisions] = [measured, explanation.decisions.map(identified)];
      if (open && !decisions.some(({ id }) => id === open.id)) decisions.unshift(open);
    },
    view(status) {
      const { item } = app.route;
      const open = item ? decisions.find(({ id }) => id === item) : (decisions.findLast(predicts) ?? decisions.at(-1));
      const bringIntoView = () => document.querySelector('.decision')?.scrollIntoView({ block: 'nearest' });
      const shares = Boolean(status.group || status.members);
      return [
        figures(status, timeline?.points ?? []),
        shares && sharingPanel(status),
        h('div.split', panel('Stages', null, graph(status)), h('div.aside.now', panel('Scaling right now', null, now(status)))),
        h(
          'div.split',
          panel('Timeline', spanButtons(), timeline ? chart({ status, timeline, span: shownSpan, decisions, open }) : loading()),
          h('div.aside.decision', timeline && decisionPanel(status.name, decisions, open, Boolean(item))),
        ),
        !shares && sharingPanel(status),
        decisions.length > 0 && panel('All decisions', null, decisionLog(status.name, decisions, open, bringIntoView)),
      ];
    },
  };
}

/** @param {Status} status */
function now({ now: causes, troubles = [], warnings = [] }) {
  /** @type {(tone: import('../parts/widgets.js').Tone, label: string, text: string) => any} */
  const line = (tone, label, text) => h('li', badge(tone, label), h('span', text));
  return h(
    'ul.causes',
    causes.map(({ state, reason }) => line(causeTones[state] ?? 'idle', capitalised(state), reason)),
    troubles.map(({ step, cause, since }) => line('bad', 'Trouble', `${step}: ${cause} (since ${moment(since)})`)),
    warnings.map((warning) => line('warning', 'Warning', warning)),
  );
}

/**
 * @param {string} name
 * @param {Decision[]} decisions
 * @param {Decision|undefined} open
 * @param {boolean} chosen  by the user, and not for being the latest
 */
function decisionPanel(name, decisions, open, chosen) {
  if (!open) return panel('Decision', null, empty('No such decision', 'A pipeline keeps its last 100.'));
  /** @type {(label: string, symbol: 'left'|'right', step: number) => any} */
  const neighbour = (label, symbol, step) => {
    const other = decisions[decisions.indexOf(open) + step];
    const href = decisionLink(name, other ?? open);
    return h('a.icon-button', { href, title: label, 'aria-label': label, 'aria-disabled': !other && 'true' }, icon(symbol));
  };
  return panel(
    chosen ? 'Decision' : `Latest ${predicts(open) ? 'change' : 'decision'}`,
    [neighbour('Earlier decision', 'left', -1), neighbour('Later decision', 'right', 1)],
    reasons(open),
  );
}
