// A connector's dead letters or references: the filters, the causes and the list.

import { session, settingsOf } from './api.js';
import { drawCauses, forgetCauses } from './causes.js';
import { h, mount } from './dom.js';
import { filterBar } from './filters.js';
import { recordList } from './list.js';
import { button, notice, panel } from './parts.js';
import { go, listLink, reload, rememberList } from './routes.js';

const lists = {
  dead_letters: ['Dead letters', 'Records that reseek has given up on. Redrive them once the cause is fixed.'],
  references: ['Open references', 'Records that are being retried, are held for you, or wait behind another with their key.'],
};

export async function failuresView(root, route, signal) {
  const { connector, list, terms } = route;
  document.title = `${lists[list][0]} of ${connector} · reseek`;
  rememberList(route);
  // The filters that identify a record carry over to the other list, where the record may be instead.
  const carried = { id: terms.id, key: terms.key, key_hex: terms.key_hex, destination: terms.destination };
  const causes = h('div');
  const records = recordList(route, carried, signal);
  const keyless = list === 'dead_letters' && (terms.key || terms.key_hex) && !settingsOf(connector).dead_letter_payloads;
  const refresh = () => {
    forgetCauses();
    reload();
  };

  mount(root,
    h('div', { class: 'heading one-line' },
      h('div', { class: 'row' }, h('h1', null, 'Failures'),
        h('select', { id: 'connector', 'aria-label': 'Connector', onchange: (event) => go(listLink(event.target.value, list)) },
          session.connectors.map(({ name }) => h('option', { value: name, selected: name === connector }, name)))),
      button('Refresh', refresh, { id: 'refresh' })),
    h('nav', { class: 'tabs', 'aria-label': 'Lists' }, Object.entries(lists).map(([name, [title]]) =>
      h('a', { id: `tab-${name}`, href: listLink(connector, name, carried), 'aria-current': name === list && 'page' }, title))),
    h('div', { class: 'stack' },
      h('p', { class: 'muted' }, lists[list][1]),
      filterBar(route),
      keyless && notice('warn', 'This connector stores dead letters without their payloads, so a search by key cannot find them.'),
      h('div', { class: 'failures' }, panel('By cause', { class: 'causes' }, causes), records.element)));

  const group = () => drawCauses(causes, route, signal, records.setGroups);
  await Promise.all([records.load(), group()]);
  // The rows and the count are read separately, so records can come or go between the two reads.
  if (signal.aborted || !records.contradictsCount()) return;
  forgetCauses();
  await Promise.all([records.loadAgain(), group()]);
}
