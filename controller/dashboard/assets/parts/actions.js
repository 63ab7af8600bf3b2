// The buttons that change something. Each is nothing at all for a caller who may only look.

import { change, get, path } from '../core/api.js';
import { h } from '../core/dom.js';
import { moment, plural } from '../core/format.js';
import { ask, perform } from './dialog.js';
import { button, notice } from './widgets.js';

/** @typedef {import('../main.js').App} App */
/** @typedef {import('../core/types.js').Status} Status */
/** @typedef {import('../core/types.js').Worker} Worker */

/**
 * @param {string} label
 * @param {import('../core/dom.js').Content} control
 */
const field = (label, control) => h('label.field', label, control);

/**
 * @param {string} name
 * @param {string[][]} options  each a value and its label
 */
const choice = (name, options) =>
  h(
    'select',
    { name },
    options.map(([value, label]) => h('option', { value }, label)),
  );

const expiry = () =>
  field(
    'For how long',
    choice('for', [
      ['', 'Until I undo it'],
      ['15m', '15 minutes'],
      ['1h', '1 hour'],
      ['4h', '4 hours'],
      ['24h', '24 hours'],
    ]),
  );

/**
 * @param {App} app
 * @param {import('../core/types.js').Freeze} [freeze]  the one in force
 */
export function freezeButton(app, freeze) {
  if (!app.caller?.may_change) return null;
  if (freeze) return button('Unfreeze', () => perform(app, change('DELETE', 'freeze')), 'snow');
  return button(
    'Freeze scaling',
    () =>
      ask(app, {
        title: 'Freeze all scaling?',
        consequence: 'Every pipeline keeps its size, whatever its load does. What would have been done is still recorded.',
        fields: expiry(),
        verb: 'Freeze',
        send: (answers) => change('POST', 'freeze', answers),
      }),
    'snow',
  );
}

/** @param {import('../core/types.js').Freeze} [freeze] */
export function freezeNotice(freeze) {
  return (
    freeze &&
    notice(
      'warning',
      h('strong', 'Scaling is frozen'),
      ` since ${moment(freeze.since)}, until ${freeze.until ? moment(freeze.until) : 'someone ends the freeze'}.`,
    )
  );
}

/**
 * @param {App} app
 * @param {Status} status
 */
export function stopOrStartButton(app, { name, state, engine, group, members }) {
  if (!app.caller?.may_change || state === 'finished') return null;
  const { cluster } = app.caller;
  if (state === 'stopped' || state === 'failed') {
    return cluster && button('Start', () => perform(app, change('POST', path`pipelines/${name}/start`)), 'play');
  }
  return button(
    'Stop',
    () =>
      ask(app, {
        title: members ? `Stop all ${members.count} pipelines of ${name}?` : `Stop ${name}?`,
        consequence: [
          engine === 'flink'
            ? 'A job made from its steps stops with a savepoint. One that it only manages runs on, and is no longer scaled.'
            : cluster && 'It keeps its state and its place in the input, and writes nothing until it is started again.',
          !cluster && `${group ? '' : ' This ends its run, as Ctrl-C does.'} It cannot be started again from here.`,
        ],
        verb: 'Stop',
        grave: true,
        send: () => change('POST', path`pipelines/${name}/stop`),
      }),
    'stop',
  );
}

/**
 * @param {App} app
 * @param {string} name  of the pipeline
 * @param {import('../core/types.js').Stage} stage
 */
export function rescaleButtons(app, name, stage) {
  if (!app.caller?.may_change || stage.min === stage.max) return null;
  /** @param {object} size */
  const rescale = (size) => change('POST', path`pipelines/${name}/rescale`, { step: stage.steps[0], ...size });
  const { min, max, parallelism } = stage;
  return [
    button(
      'Rescale',
      () =>
        ask(app, {
          title: `Rescale ${stage.name}`,
          consequence: `It has ${plural(parallelism, 'task')}. A size that you choose is a pin: it holds whatever the load does.`,
          fields: [
            field(
              `Tasks, from ${min} to ${max}`,
              h('input', { name: 'tasks', type: 'number', required: true, min, max, value: parallelism }),
            ),
            expiry(),
          ],
          verb: 'Pin this size',
          send: (answers) => rescale({ ...answers, tasks: Number(answers.tasks) }),
        }),
      'pin',
    ),
    stage.pinned && button('Scale automatically', () => perform(app, rescale({ tasks: 0 }))),
  ];
}

/**
 * @param {App} app
 * @param {string} name  of the pipeline
 * @param {import('../core/types.js').Task} task
 */
export function migrateButton(app, name, task) {
  /** @param {Worker} worker */
  const option = ({ name, zone, rack, slots, tasks }) => [
    name,
    `${name} (${[zone, rack, plural(slots - tasks, 'free slot')].filter(Boolean).join(', ')})`,
  ];
  return button(
    'Move',
    async () => {
      /** @type {{workers: Worker[]}} */
      const { workers } = await get('members').catch(() => ({ workers: [] }));
      const others = workers.filter((worker) => worker.state === 'ready' && worker.name !== task.worker);
      ask(app, {
        title: `Move ${task.id}`,
        consequence: `It leaves ${task.worker} with its state while records flow, and stays where you put it.`,
        fields: field(others.length ? 'To worker' : 'No other worker is known to be ready', choice('worker', others.map(option))),
        verb: 'Move',
        send: (answers) => change('POST', path`pipelines/${name}/migrate`, { task: task.id, ...answers }),
      });
    },
    'move',
  );
}

/**
 * @param {App} app
 * @param {Worker} worker
 */
export function drainButton(app, { name, state, tasks }) {
  return (
    app.caller?.may_change &&
    state === 'ready' &&
    button('Drain', () =>
      ask(app, {
        title: `Drain ${name}?`,
        consequence:
          `${tasks ? `The other workers take over its ${plural(tasks, 'task')}` : 'It has no task to hand over'}. ` +
          'It gets no more, and can then be stopped.',
        verb: 'Drain',
        grave: true,
        send: () => change('POST', path`members/${name}/drain`),
      }),
    )
  );
}
