// The live graph: a card for each stage, with a bar for each task.

import { h, svg } from '../core/dom.js';
import { percent, plural, rate } from '../core/format.js';
import { pipelineLink } from '../core/route.js';
import { icon } from '../parts/icons.js';
import { empty } from '../parts/widgets.js';
import { layOut } from './graph-layout.js';

/** @typedef {import('../core/types.js').Stage} Stage */
/** @typedef {import('../core/types.js').Status} Status */

/** A card has room for this many bars. */
const mostBars = 48;
/** A stage that waits for the next for less of its time than this is not said to. */
const noticeablyBlocked = 0.2;

/**
 * The class that colours a task or a stage by the share of its time that it works. ALPS fills tasks nearly to the brim
 * on purpose, so being busy is no alarm by itself.
 * @param {number} busy
 */
export function heat(busy) {
  if (busy >= 0.85) return 'hot';
  return busy >= 0.3 ? 'working' : 'light';
}

/**
 * Returns a function that draws the graph. It is laid out in pixels, so it is drawn again when its place changes in width.
 * @param {() => void} redraw
 */
export function stageGraph(redraw) {
  let room = 0;
  const watcher = new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width === room || contentRect.width === 0) return;
    room = contentRect.width;
    redraw();
  });
  // The ruler has no height, so drawing again does not change its size.
  const measure = (/** @type {Element} */ ruler) => watcher.observe(ruler);
  return (/** @type {Status} */ status, /** @type {string=} */ chosen) =>
    h('div.graph', h('div', { created: measure }), room > 0 && sheet(status, room, chosen));
}

/**
 * @param {Status} status
 * @param {number} room  in pixels across
 * @param {string} [chosen]  a stage's name
 */
function sheet({ name, stages, state, health, group }, room, chosen) {
  if (!stages.length) return empty('No stages yet', 'They appear once its engine has told of them.');
  const layout = layOut(stages, room);
  const edges = stages.flatMap((stage) => stage.inputs.map((input) => ({ ...input, ...layout.edge(input.stage, stage.name) })));
  const running = state === 'running';
  const unmeasured = running ? group && 'measured with its group' : 'not running';
  return h(
    'div.sheet',
    { style: pixels({ width: layout.width, height: layout.height }) },
    svg(
      'svg',
      { width: layout.width, height: layout.height, 'aria-hidden': 'true' },
      edges.map(({ d }) => svg('path', { d })),
    ),
    running && !group && edges.map((edge) => h('span.flow', { style: pixels({ left: edge.x, top: edge.y }) }, rate(edge.rate))),
    stages.map((stage) =>
      h(
        'a.stage',
        {
          key: stage.name,
          href: pipelineLink(name, 'stages', stage.name),
          style: pixels(layout.box(stage.name)),
          class: stage.bottleneck && health.level === 'sick' ? 'bad' : heat(stage.hottest),
          'aria-current': stage.name === chosen && 'true',
        },
        card(stage, unmeasured),
      ),
    ),
  );
}

/** @param {Record<string, number>} lengths */
const pixels = (lengths) => Object.fromEntries(Object.entries(lengths).map(([name, length]) => [name, `${length}px`]));

/**
 * @param {Stage} stage
 * @param {string} [unmeasured]  why it has no figures
 */
function card(stage, unmeasured) {
  const waits = stage.blocked >= noticeablyBlocked && stage.blocked > stage.hottest;
  const stride = Math.ceil(stage.tasks.length / mostBars);
  return [
    stage.bottleneck && h('span.bottleneck', icon('funnel'), 'Bottleneck'),
    h('span.row', h('strong', { title: stage.name }, stage.name), h('span.size', plural(stage.parallelism, 'task'))),
    h(
      'span.steps',
      [stage.pinned && 'pinned', stage.partitioning === 'tsa' && 'splits hot keys', stage.kinds?.join(', ')]
        .filter(Boolean)
        .join(' · '),
    ),
    h(
      'span.bars',
      { 'aria-hidden': 'true' },
      stage.tasks
        .filter((_, i) => i % stride === 0)
        .map(({ busy }) => h('span', { class: heat(busy) }, h('i', { style: { height: percent(busy) } }))),
    ),
    h(
      'span.row',
      !unmeasured
        ? [
            h(
              'span.busy',
              { title: 'Of its busiest task' },
              waits ? `${percent(stage.blocked)} blocked` : `${percent(stage.hottest)} busy`,
            ),
            h('span.rate', rate(stage.rate)),
          ]
        : h('span.rate', unmeasured),
    ),
  ];
}
