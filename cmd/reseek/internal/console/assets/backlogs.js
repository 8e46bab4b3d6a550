// Backlogs, in words. Nobody knows how many records one holds.

import { h, oneLine } from './dom.js';
import { notice } from './parts.js';
import { count, number, when } from './words.js';

const maxNamed = 5;

export const destinationName = (name) => h('bdi', { class: 'mono' }, oneLine(name));

/** Says whose records a backlog or a lost range is for. */
export const describeRecords = ({ kind, one_key: oneKey, key_hash: hash, destination }) => [
  (kind === 'key' || oneKey) && ['one key', hash && [' (hash ', h('span', { class: 'mono' }, hash), ')'], destination && ' of '],
  destination && ['destination ', destinationName(destination)],
];

export const describeBacklog = (backlog) => (backlog.kind === 'unreadable'
  ? `a backlog of ${backlog.partition} that cannot be read: ${backlog.problem}`
  : ['the backlog of ', describeRecords(backlog), ', from ', h('span', { class: 'mono' }, backlog.from), ' on, opened ', when(backlog.opened)]);

/** Is shown with a list of references, which would otherwise seem to be all that waits. */
export function backlogNotice({ backlogs = [], backlog_count: total }, filter) {
  if (backlogs.length === 0) return null;
  const byKey = filter.key || filter.key_hex;
  const opening = ({ kind }) => {
    if (byKey && kind === 'key') return 'This key has a backlog: more of its records wait in ';
    return byKey || filter.id || kind === 'unreadable' ? 'Records that match may also wait in ' : 'More records wait in ';
  };
  return notice('warn', h('div', { id: 'backlogs' },
    backlogs.slice(0, maxNamed).map((backlog) => h('p', null, opening(backlog), describeBacklog(backlog), '.')),
    total > maxNamed && h('p', null, `Records may also wait in ${count(total - maxNamed, 'more backlog')}.`)));
}

const results = { discarded: 'Discarded: ', waiting: 'Waiting for an instance: ', ended: 'Already ended: ', refused: 'Not discarded: ' };

/** Names the offsets that a discard takes from each backlog. The line of a backlog that has no result yet begins with opening. */
export function backlogDiscards({ backlogs = [] }, opening) {
  return backlogs.length > 0 && h('div', { class: 'sample', id: 'discards' },
    backlogs.slice(0, maxNamed).map((backlog) => h('p', null, results[backlog.result] ?? opening, 'the backlog of ', describeRecords(backlog),
      ', from ', h('span', { class: 'mono' }, backlog.from), ` up to offset ${backlog.last_offset}.`)),
    backlogs.length > maxNamed && h('p', null, `And ${number(backlogs.length - maxNamed)} more.`));
}
