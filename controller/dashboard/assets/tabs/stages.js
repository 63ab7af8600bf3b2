// The graph, and below it one stage with its tasks. Rescaling and migrating start here.

import { heat, stageGraph } from '../charts/graph.js';
import { h } from '../core/dom.js';
import { count, moment, percent, plural, rate } from '../core/format.js';
import { migrateButton, rescaleButtons } from '../parts/actions.js';
import { limitInWords } from '../parts/reasons.js';
import { facts, gauge, panel, table } from '../parts/widgets.js';

/** @typedef {import('../core/types.js').Stage} Stage */
/** @typedef {import('../main.js').App} App */

/** @type {Record<string, string>} */
const partitionings = { hash: 'each key has one task', tsa: 'hot keys are split over tasks (TSA)' };

/**
 * @param {App} app
 * @returns {import('../pages/pipeline.js').Tab}
 */
export function stagesTab(app) {
  const graph = stageGraph(app.redraw);
  /** The busiest stage when the tab was opened, which stays shown though another gets busier. */
  let first = '';
  return {
    view(status) {
      const { stages } = status;
      first ||= [...stages].sort((a, b) => b.hottest - a.hottest)[0]?.name ?? '';
      const stage = stages.find(({ name }) => name === (app.route.item || first)) ?? stages[0];
      return [
        panel('Stages', h('span.faint', 'Each bar is a task, as full as it is busy.'), graph(status, stage?.name)),
        stage &&
          h(
            'div.chosen',
            { key: stage.name },
            panel(stage.name, rescaleButtons(app, status.name, stage), about(stage), tasks(app, status, stage)),
          ),
      ];
    },
  };
}

/** @param {Stage} stage */
function about(stage) {
  const { parallelism, wanted, advised, min, max, watermark } = stage;
  return facts([
    ['Steps', stage.steps.join(' → ')],
    [
      'Size',
      [
        plural(parallelism, 'task'),
        wanted > parallelism && `, ${wanted} wanted`,
        Boolean(advised) && `, ${advised} advised`,
        stage.pinned && `, pinned${stage.pinned_until ? ` until ${moment(stage.pinned_until)}` : ''}`,
      ],
    ],
    ['Bounds', [min === max ? 'fixed' : `${min} to ${max}`, Boolean(stage.floor) && `, with a floor of ${stage.floor} now`]],
    ['Keys', partitionings[stage.partitioning]],
    ['Limited by', stage.limit && limitInWords(stage.limit)],
    [
      'Watermark',
      watermark && [watermark.at ? moment(watermark.at) : 'none yet', watermark.held_by && `, held by ${watermark.held_by}`],
    ],
  ]);
}

/**
 * @param {App} app
 * @param {import('../core/types.js').Status} status
 * @param {Stage} stage
 */
function tasks(app, { name, group }, stage) {
  const placed = stage.tasks.some(({ worker }) => worker);
  return (
    stage.tasks.length > 0 &&
    table(
      'tasks',
      [
        { title: 'Task', kind: 'lead', cell: ({ id }) => h('strong', id) },
        placed && { title: 'Worker', cell: ({ worker }) => worker },
        !group && { title: 'Busy', kind: 'wide', cell: ({ busy }) => gauge(busy, percent(busy), heat(busy)) },
        !group && { title: 'Blocked', kind: 'number', cell: ({ blocked }) => percent(blocked) },
        !group && { title: 'Rate', kind: 'number', cell: (task) => rate(task.rate) },
        !group && { title: 'Rows of state', kind: 'number', cell: ({ state_rows }) => count(state_rows) },
        placed &&
          Boolean(app.caller?.may_change) && { title: '', kind: 'number', cell: (task) => migrateButton(app, name, task) },
      ],
      stage.tasks,
      ({ id }) => id,
    )
  );
}
