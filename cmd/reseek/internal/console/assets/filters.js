// The command line's filters.

import { session, settingsOf } from './api.js';
import { forgetCauses } from './causes.js';
import { h } from './dom.js';
import { button } from './parts.js';
import { go, listLink, searchLink } from './routes.js';
import { label, reasons } from './words.js';

const fields = [
  { name: 'destination', title: 'Destination' },
  { name: 'state', title: 'State', list: 'references', choices: ['retrying', 'waiting', 'held', 'unreadable'] },
  { name: 'reason', title: 'Reason', choices: Object.keys(reasons) },
  { name: 'status', title: 'HTTP status', hint: '422, 5xx, none' },
  { name: 'error', title: 'Answer contains', payload: true },
  { name: 'topic', title: 'Topic', hint: 'orders-*' },
  { name: 'partition', title: 'Partition', hint: '0, 3' },
  { name: 'since', title: 'Since', hint: '2h, 2026-03-01' },
  { name: 'until', title: 'Until', hint: '30m, 2026-03-02' },
  { name: 'id', title: 'ID', hint: 'orders/1/51' },
  { name: 'key', title: 'Key', payload: true },
  { name: 'key_hex', title: 'Binary key, in hex', payload: true },
  { name: 'resolved', title: 'Already dealt with', list: 'dead_letters', choices: ['true'], words: { '': 'Leave out', true: 'Include' } },
];

const titleOf = (name) => fields.find((f) => f.name === name)?.title ?? label(name);

export function describeTerm([name, value]) {
  if (name === 'cause') return 'One cause';
  return name === 'resolved' ? 'With those dealt with' : `${titleOf(name)}: ${value}`;
}

function control({ name, title, hint, choices, words }, value = '') {
  if (!choices) return h('label', null, title, h('input', { name, value, placeholder: hint, autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false' }));
  const options = [...new Set(['', ...choices, value])];
  return h('label', null, title, h('select', { name },
    options.map((choice) => h('option', { value: choice, selected: choice === value }, words?.[choice] ?? (label(choice) || 'Any')))));
}

export function filterBar({ connector, list, terms: { cursor, ...terms } }) {
  const apply = (changes) => {
    forgetCauses();
    go(listLink(connector, list, { ...terms, ...changes }));
  };
  const onFilter = (event) => {
    event.preventDefault();
    const changes = Object.fromEntries(new FormData(event.target));
    // A text field drops line breaks, which would turn a name that the person has not touched into another destination's.
    if (changes.destination === terms.destination?.replace(/[\r\n]/g, '')) delete changes.destination;
    apply(changes);
  };

  const offered = (f) => (f.list ?? list) === list && (session.payloads || !f.payload) && (f.name !== 'destination' || settingsOf(connector).destinations);
  const more = h('form', { id: 'filters', class: 'panel filters', hidden: true, onsubmit: onFilter },
    fields.filter(offered).map((f) => control(f, terms[f.name])),
    h('button', { class: 'primary' }, 'Apply filters'));
  const toggle = button('Filters', () => {
    more.hidden = !more.hidden;
    toggle.setAttribute('aria-expanded', !more.hidden);
  }, { id: 'show-filters', 'aria-expanded': 'false', 'aria-controls': 'filters' });

  const active = Object.entries(terms);
  return h('div', { class: 'stack tight' },
    h('div', { class: 'row' }, toggle,
      active.map((term) => h('a', { class: 'chip', href: listLink(connector, list, { ...terms, [term[0]]: '' }), title: 'Remove this filter' },
        h('bdi', null, describeTerm(term)), h('span', { 'aria-hidden': 'true' }, '×'))),
      active.length > 1 && h('a', { href: listLink(connector, list) }, 'Clear all'),
      (terms.key || terms.key_hex) && h('a', { href: searchLink({ q: terms.key, key_hex: terms.key_hex }) }, 'See this key’s dead letters and references together')),
    more);
}
