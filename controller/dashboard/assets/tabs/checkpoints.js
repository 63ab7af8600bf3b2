import { h, isSelecting } from '../core/dom.js';
import { bytes, count, dash, moment, span } from '../core/format.js';
import { code, empty, gauge, notice, panel, table, tiles } from '../parts/widgets.js';

/** @typedef {import('../core/types.js').Checkpoint} Checkpoint */

/**
 * @param {import('../main.js').App} app
 * @returns {import('../pages/pipeline.js').Tab}
 */
export function checkpointsTab(app) {
  /** @type {Checkpoint[]} */
  let recent = [];
  return {
    view({ checkpoint: last, checkpoints = [], restore, recovery, expected_outage_seconds }) {
      if (!last && recovery) return prospects(recovery);
      if (!last) {
        return empty(
          'No checkpoint yet',
          app.caller?.cluster
            ? 'The first is taken soon after records flow.'
            : ['A run takes them if it has ', code('--data DIR'), '.'],
        );
      }
      if (!recent.length || !isSelecting()) recent = checkpoints.length ? [...checkpoints].reverse() : [last];
      const largest = Math.max(1, ...recent.map((checkpoint) => checkpoint.bytes));
      return [
        recovery && prospects(recovery),
        tiles([
          { label: 'Last checkpoint', value: `#${last.number}`, note: `at ${moment(last.at)}${pace(recent)}` },
          { label: 'Size', value: bytes(last.bytes), note: `${bytes(last.written)} of it new` },
          {
            label: 'Pause if a worker is lost',
            value: span(expected_outage_seconds),
            note: expected_outage_seconds ? 'if the leader stays up' : 'not known, or no room elsewhere',
          },
          {
            label: 'Last restore',
            value: restore ? span(restore.seconds) : dash,
            note: restore ? `${count(restore.rows)} rows, ${bytes(restore.bytes)}` : 'none since it started',
          },
        ]),
        panel(
          'Recent checkpoints',
          null,
          table(
            'checkpoints',
            [
              { title: 'Number', kind: 'lead', cell: ({ number }) => h('strong', `#${number}`) },
              { title: 'Taken', cell: ({ at }) => moment(at) },
              { title: 'Size', kind: 'wide', cell: (c) => gauge(c.bytes / largest, bytes(c.bytes)) },
              { title: 'New in it', kind: 'number', cell: ({ written }) => bytes(written) },
            ],
            recent,
            ({ number }) => number,
          ),
        ),
      ];
    },
  };
}

/** @param {import('../core/types.js').Recovery} recovery */
function prospects({ expected_seconds, worst_seconds, goal_seconds, checkpoint_interval_seconds, alone, unmet, last }) {
  /** @param {number} [seconds] */
  const length = (seconds) => (seconds ? span(seconds) : 'never');
  return [
    unmet && notice('warning', `The recovery goal may be missed: ${unmet}.`),
    tiles([
      {
        label: 'Recovery now',
        value: length(expected_seconds),
        note: alone ? 'once a dead worker is replaced' : 'until caught up, if a worker died',
      },
      {
        label: 'Recovery at worst',
        value: length(worst_seconds),
        note: `goal ${span(goal_seconds)}`,
        tone: Boolean(unmet) && 'warning',
      },
      { label: 'Interval', value: span(checkpoint_interval_seconds), note: 'at most, between checkpoints' },
      {
        label: 'Last recovery',
        value: last ? `${last.unfinished ? 'over ' : ''}${span(last.seconds)}` : dash,
        note: last ? `${length(last.predicted_seconds)} predicted, at ${moment(last.at)}` : 'no failure so far',
      },
    ]),
  ];
}

/** @param {Checkpoint[]} recent  the newest first */
function pace(recent) {
  const [newest, oldest] = [recent[0], recent[recent.length - 1]];
  if (newest.number <= oldest.number) return '';
  return `, every ${span((Date.parse(newest.at) - Date.parse(oldest.at)) / 1000 / (newest.number - oldest.number))}`;
}
