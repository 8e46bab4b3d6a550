// The table of dead letters or references, for a list and for a search.

import { describeRecords, destinationName } from './backlogs.js';
import { h } from './dom.js';
import { answerText, badge, inline, statusCode } from './parts.js';
import { recordLink } from './routes.js';
import { count, number, when } from './words.js';

/** Rows can be selected if selection is given, which is the result of selectionOf in selection.js. */
export function recordTable(connector, list, items, selection) {
  const row = (item) => h('tr', { class: selection?.has(item) && 'selected' },
    h('td', { class: 'pick' }, selection?.itemBox(item)),
    h('td', { class: 'which' }, h('a', { class: 'mono', href: recordLink(connector, item.id) }, item.id), item.key && h('small', null, inline(item.key)),
      item.destination && h('small', null, 'to ', destinationName(item.destination))),
    h('td', { class: 'state' }, badge(item.state === 'unresolved' ? item.reason : item.state)),
    h('td', { class: 'why' }, h('div', null, statusCode(item.status), ' ', answerText(item.problem ?? item.error)), h('small', null, describeDetails(item))),
    h('td', { class: 'age' }, (item.written ?? item.since) && when(item.written ?? item.since)));
  return h('table', { class: !selection && 'unpicked' },
    h('thead', null, h('tr', null,
      h('th', { class: 'pick' }, selection?.pageBox()), h('th', { class: 'which' }, 'Record and key'),
      h('th', { class: 'state' }, list === 'references' ? 'State' : 'Reason'), h('th', { class: 'why' }, 'Last answer'),
      h('th', { class: 'age' }, list === 'references' ? 'Since' : 'When'))),
    h('tbody', null, items.map(row)));
}

function describeDetails(item) {
  const parts = [
    item.behind && `Behind ${item.behind}`,
    item.attempts > 0 && count(item.attempts, 'attempt'),
    item.state === 'retrying' && item.next && ['next ', when(item.next)],
    !item.behind && item.blocks > 0 && `${number(item.blocks)} waiting behind it`,
    item.last_offset && `up to offset ${item.last_offset}`,
    item.last_offset && (item.destination || item.one_key) && ['only the records of ', describeRecords(item)],
  ].filter(Boolean);
  return parts.map((part, i) => [i > 0 && ' · ', part]);
}
