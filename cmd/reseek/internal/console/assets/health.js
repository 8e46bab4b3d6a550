// Which connectors need a person, and one line for each, so that many fit a screen.

import { h } from './dom.js';
import { badge } from './parts.js';
import { count, number, sentence } from './words.js';

/** Returns the state across all instances, or 'unknown' if the last reading is too old to trust. */
export function stateOf({ all_instances: all, error }) {
  if (all) return all.stale ? 'unknown' : all.state;
  return error ? 'unknown' : 'reading';
}

export const openReferences = (all) => Object.values(all.references).reduce((sum, n) => sum + n, 0);

export const retentionIsShort = (all) => new Date(all.expires) - Date.now() < 3600e3;

/** Says what is amiss with a connector, whatever its state. */
function warningOf({ all_instances: all, this_instance: here, error }) {
  const inTrouble = all?.destinations?.in_trouble;
  return error || here.failure || all?.warning || (all && retentionIsShort(all) && 'less than an hour of retention is left') ||
    (inTrouble > 0 && `${count(inTrouble, 'destination')} in trouble`);
}

// The worst first. A state that this page has never heard of counts as unwell.
const healthOrder = ['unwell', 'unknown', 'with a warning', 'paused', 'being read', 'running'];

function healthOf(c) {
  const state = stateOf(c);
  if (state === 'unknown') return 'unknown';
  if (!['running', 'paused', 'reading'].includes(state)) return 'unwell';
  if (warningOf(c)) return 'with a warning';
  return state === 'reading' ? 'being read' : state;
}

export const isUnwell = (c) => healthOf(c) === 'unwell';

/** Connectors of equal health stay in the order of their names, so that the list moves only when a connector's health changes. */
export const worstFirst = (connectors) => connectors.toSorted((a, b) => healthOrder.indexOf(healthOf(a)) - healthOrder.indexOf(healthOf(b)));

export function healthSummary(connectors) {
  const counts = healthOrder.map((health) => [connectors.filter((c) => healthOf(c) === health).length, health]).filter(([n]) => n > 0);
  return `${count(connectors.length, 'connector')}: ${counts.map(([n, health]) => `${number(n)} ${health}`).join(', ')}.`;
}

/** The line that opens and closes a connector's details. */
export function connectorLine(c, open, toggle) {
  const all = c.all_instances;
  const note = (isUnwell(c) && all.reason) || warningOf(c) || (stateOf(c) === 'running' && all.reason);
  const counter = (n, words, tone) => h('span', { class: `tally ${(n > 0 && tone) || ''}` }, h('strong', null, n === undefined ? '–' : number(n)), ` ${n === 1 ? words.replace(/s$/, '') : words}`);
  return h('button', { type: 'button', id: `toggle-${c.name}`, class: 'connector-line', 'aria-expanded': String(open), onclick: toggle },
    h('strong', { class: 'name' }, c.name), h('span', null, badge(stateOf(c))),
    h('span', { class: `note ${warningOf(c) ? 'warn' : ''}` }, !open && note && sentence(note)),
    counter(c.dead_letters?.count, 'dead letters', 'bad'), counter(all?.references && openReferences(all), 'open'), counter(all?.lag, 'lag'));
}
