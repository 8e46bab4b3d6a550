// The bar at the top of every view, and the line at its foot.

import { session, settingsOf, token } from './api.js';
import { h, show } from './dom.js';
import { button } from './parts.js';
import { destinationsLink, go, listLink, searchLink } from './routes.js';

const themeKey = 'reseek.theme';
const themes = ['auto', 'light', 'dark'];
let lastConnector;

function searchBox() {
  const hint = session.payloads ? 'Search by record key or ID' : 'Search by record ID';
  const onsubmit = (event) => {
    event.preventDefault();
    go(searchLink({ q: document.getElementById('search').value.trim() }));
  };
  return h('form', { class: 'search end', role: 'search', onsubmit },
    h('input', { id: 'search', type: 'search', placeholder: hint, 'aria-label': hint, autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false', dir: 'auto' }),
    h('button', null, 'Search'));
}

export function drawBar(route) {
  const theme = localStorage.getItem(themeKey) ?? 'auto';
  document.documentElement.dataset.theme = theme;
  const nextTheme = () => {
    localStorage.setItem(themeKey, themes[(themes.indexOf(theme) + 1) % themes.length]);
    drawBar(route);
  };
  if (route) lastConnector = (settingsOf(route.connector) ?? settingsOf(lastConnector) ?? session.connectors[0]).name;
  const withDestinations = route && [settingsOf(lastConnector), ...session.connectors].find((c) => c.destinations);
  const link = (text, href, current) => h('a', { href, 'aria-current': current && 'page' }, text);

  show(document.getElementById('bar'), h('div', null,
    button('Skip to the content', () => document.getElementById('view').focus(), { class: 'skip' }),
    h('a', { class: 'brand', href: '#/', 'aria-label': 'reseek' }, h('img', { src: 'console/icon.svg', alt: '' }), h('span', null, 'reseek')),
    route && h('nav', { 'aria-label': 'Views' },
      link('Overview', '#/', route.view === 'overview'),
      withDestinations && link('Destinations', destinationsLink(withDestinations.name), route.view === 'destinations'),
      link('Failures', listLink(lastConnector, 'dead_letters'), ['failures', 'record'].includes(route.view))),
    route && searchBox(),
    route && session.read_only && h('span', { class: 'badge info' }, 'Read-only')));
  if (route) document.getElementById('search').value = (route.view === 'search' && route.terms.q) || '';

  show(document.getElementById('foot'),
    h('span', null, route && `reseek ${session.version} on ${session.instance}`, route && !session.payloads && ' · payloads are hidden'),
    h('div', { class: 'row' },
      button(`Theme: ${theme}`, nextTheme, { id: 'theme', class: 'quiet small' }),
      route && token.get() && button('Sign out', () => dispatchEvent(new Event('signout')), { id: 'sign-out', class: 'small' })));
}
