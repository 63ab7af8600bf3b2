// Groups: what a member shares, and which members of a group stand out.

import { h } from '../core/dom.js';
import { bytes, count, exact, percent, plural, span } from '../core/format.js';
import { pipelineLink } from '../core/route.js';
import { capitalised } from '../core/text.js';
import { badge, facts, gauge, panel, table } from './widgets.js';

/** @typedef {import('../core/types.js').Status} Status */
/** @typedef {import('../core/types.js').Membership} Membership */

/** @param {string} name */
const link = (name) => h('a', { href: pipelineLink(name) }, name);

/** @param {Membership} members */
export function census({ count, shapes, stopped, failed, troubled }) {
  return [
    `${plural(count, 'pipeline')}${shapes ? ` of ${plural(shapes, 'shape')}` : ''}`,
    failed && `${exact(failed)} failed`,
    troubled && `${exact(troubled)} in trouble`,
    stopped && `${exact(stopped)} stopped`,
  ]
    .filter(Boolean)
    .join(', ');
}

/**
 * The state of any pipeline, and what a member or a group has to say beyond that.
 * @param {Status} status
 */
export function sharingPanel({ group, members, sharing, state_size: size, labels = {} }) {
  const own = facts([
    ['Members', members && census(members)],
    ['Group', group && link(group)],
    ['Shares its source and tasks with', group && plural(sharing?.with ?? 0, 'other')],
    ['Shares its code with', sharing?.alike && plural(sharing.alike, 'other')],
    ['Time taken', sharing?.busy_seconds && span(sharing.busy_seconds)],
    ['Output that waits', sharing?.backlog_bytes && bytes(sharing.backlog_bytes)],
    ['Runs alone', sharing?.alone && capitalised(sharing.alone)],
    ['State', size && `${count(size.rows)} rows: ${bytes(size.memory_bytes)} in memory, ${bytes(size.disk_bytes)} on disk`],
    [
      'Labels',
      Object.entries(labels)
        .map(([key, value]) => `${key}=${value}`)
        .join(', '),
    ],
  ]);
  const note = group && h('span.faint', 'Load, latency, timeline and decisions are those of the group.');
  return (
    Boolean(group || members || size || sharing) && panel(members ? 'Group' : 'Sharing', note, own, members && notable(members))
  );
}

/** @param {Membership} members */
function notable({ sick, heavy }) {
  const rows = [
    ...sick.map(({ name, reason }) => ({ name, kind: badge('bad', 'Sick'), note: reason, key: `sick ${name}` })),
    ...heavy.map(({ name, share }) => ({
      name,
      kind: badge('idle', 'Heavy'),
      note: gauge(share, `${percent(share)} of the time`),
      key: `heavy ${name}`,
    })),
  ];
  return (
    rows.length > 0 &&
    table(
      'notable',
      [
        { title: 'Member', kind: 'lead', cell: ({ name }) => link(name) },
        { title: 'Stands out as', kind: 'health', cell: ({ kind }) => kind },
        { title: 'Why', kind: 'wide', cell: ({ note }) => note },
      ],
      rows,
      ({ key }) => key,
    )
  );
}
