// How each destination of a connector is faring, the worst first.

import { startAction } from './action.js';
import { connectorPath, get, isAbortError, post, repeat, session, settingsOf } from './api.js';
import { destinationName } from './backlogs.js';
import { h, mount, oneLine, show, visible } from './dom.js';
import { answerText, badge, button, changeButton, empty, failure, notice, progress, skeleton, statusCode, toast } from './parts.js';
import { destinationsLink, go, listLink } from './routes.js';
import { changeFailure, count, label, number, sentence, when } from './words.js';

const pageSize = 25;

// The worst first, as the server sorts them.
const meanings = {
  host_down: 'Nothing on its host takes records.',
  down: 'It takes no records, and gets only probes.',
  unknown: 'The table lacks it, so its records wait for a row.',
  failing: 'Some of its records are being retried, or are held.',
  throttled: 'It refuses requests beyond a quota.',
  slow: 'Its records come faster than they are sent.',
  paused: 'Nothing is sent to it until somebody resumes it.',
  waiting: 'Records wait for it, and none has failed.',
  idle: 'Nothing waits for it. Deliveries are not shown here.',
};

export async function destinationsView(root, { connector, terms }, signal) {
  document.title = `Destinations of ${connector} · reseek`;
  if (!settingsOf(connector).destinations) {
    return mount(root, empty('This connector has no destinations', 'All its records go to one target, since destinations.by is not set.'));
  }
  const { cursor, ...filter } = terms;
  const body = h('div', { class: 'stack' });
  const pausing = new Set();
  let page, problem, reading;

  async function refresh() {
    try {
      const query = new URLSearchParams({ ...terms, limit: pageSize });
      const onReading = (latest) => {
        reading = latest;
        draw();
      };
      page = await get(`${connectorPath(connector)}/destinations?${query}`, signal, onReading);
      problem = null;
    } catch (error) {
      if (isAbortError(error)) throw error;
      problem = error;
    }
    draw();
  }

  async function setPaused(destination, verb) {
    if (pausing.has(destination)) return;
    pausing.add(destination);
    draw();
    try {
      toast(describePause(await post(`${connectorPath(connector)}/destinations/${verb}`, { destination }), verb));
    } catch (error) {
      toast(changeFailure(`${verb} ${destination}`, error));
    }
    pausing.delete(destination);
    await refresh();
  }

  function buttons(d) {
    const verb = d.state === 'paused' ? 'resume' : 'pause';
    const small = (text, onclick, name) => changeButton(text, onclick, { class: `small ${name}`, 'aria-label': `${text} ${visible(d.name)}` });
    const run = (action, list) => () => startAction(connector, { action, list, filter: { destination: d.name } }).then(refresh);
    return [
      small(pausing.has(d.name) ? 'One moment…' : label(verb), () => setPaused(d.name, verb), verb),
      d.dead_letters > 0 && small('Redrive…', run('redrive', 'dead_letters'), 'redrive'),
      (countReferences(d) > 0 || d.backlogs > 0) && small('Discard what waits…', run('discard', 'references'), 'discard'),
    ];
  }

  // The ID keeps a button from coming to mean another destination when the order changes.
  const row = (d) => h('li', { id: `destination-${encodeURIComponent(d.name)}` },
    h('div', null,
      h('div', { class: 'row' }, h('strong', null, destinationName(d.name)), h('span', { title: meanings[d.state] }, badge(d.state))),
      h('small', null, d.since ? [d.paused_by ? `Paused by ${d.paused_by}, ` : 'Began ', when(d.since)] : meanings[d.state],
        d.in_table === false && ' · not in the table')),
    h('div', null, h('div', null, describeWaiting(connector, d)), d.oldest && h('small', null, 'The oldest began to wait ', when(d.oldest))),
    h('div', { class: 'last' }, d.warning ? notice('warn', sentence(d.warning)) : lastError(d)),
    h('div', { class: 'row' }, buttons(d)));

  function list() {
    const turn = (to) => () => go(destinationsLink(connector, { ...filter, cursor: to }));
    const before = Number(cursor) - pageSize;
    return h('section', { class: `panel ${problem ? 'stale' : ''}`, 'aria-label': 'Destinations' },
      h('header', null, h('h2', null, count(page.count, 'destination')),
        h('small', null, page.dead_letters_as_of ? ['Dead letters counted ', when(page.dead_letters_as_of)] : 'Dead letters are not counted yet')),
      page.items.length > 0 ? h('ul', { class: 'lines destinations' }, page.items.map(row))
        : empty('No destinations match', 'One that has nothing waiting is known only by its row in the table, or its dead letters.'),
      (cursor || page.next) && h('footer', null,
        button('← Previous', turn(before > 0 && before), { class: 'small', disabled: !cursor }),
        button('Next →', turn(page.next), { id: 'next', class: 'small', disabled: !page.next })));
  }

  function draw() {
    if (!page) return show(body, problem ? failure('This list cannot be shown', problem, refresh) : reading ? progress('Reading…', reading) : skeleton(6));
    show(body,
      h('div', { class: 'stack tight' },
        problem && notice('bad', sentence(problem.message), ' These figures are the last that came.'),
        page.warnings?.map((warning) => notice('warn', sentence(warning)))),
      stateLinks(connector, filter, page.states), list());
  }

  mount(root,
    h('div', { class: 'heading one-line' }, h('div', { class: 'row' }, h('h1', null, 'Destinations'),
      h('select', { id: 'connector', 'aria-label': 'Connector', onchange: (event) => go(destinationsLink(event.target.value)) },
        session.connectors.filter((c) => c.destinations).map(({ name }) => h('option', { value: name, selected: name === connector }, name))))),
    h('div', { class: 'stack' }, nameFilter(connector, filter), body));
  draw();
  await repeat(3000, signal, refresh);
}

function nameFilter(connector, { state, search, destination }) {
  const hint = 'Part of a destination’s name';
  const input = h('input', {
    id: 'name-filter', type: 'search', value: search ?? destination, placeholder: hint, 'aria-label': hint,
    autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false',
  });
  const onsubmit = (event) => {
    event.preventDefault();
    go(destinationsLink(connector, { state, search: input.value }));
  };
  return h('form', { class: 'search', onsubmit }, input, h('button', null, 'Filter'));
}

function stateLinks(connector, filter, counts) {
  const link = (state, text) =>
    h('a', { class: 'chip', href: destinationsLink(connector, { ...filter, state }), 'aria-current': state === filter.state && 'true' }, text);
  const states = [...new Set([...Object.keys(meanings), ...Object.keys(counts)])].filter((state) => counts[state] > 0 || state === filter.state);
  return h('nav', { class: 'row states', 'aria-label': 'States' },
    link(undefined, 'Any state'), states.map((state) => link(state, `${label(state)}: ${number(counts[state] ?? 0)}`)));
}

const countReferences = (d) => Object.values(d.references).reduce((sum, n) => sum + n, 0);

function describeWaiting(connector, d) {
  const link = (text, list, terms) => h('a', { href: listLink(connector, list, { destination: d.name, ...terms }) }, text);
  const parts = [
    ...['retrying', 'waiting', 'held'].map((state) => d.references[state] > 0 && link(`${number(d.references[state])} ${state}`, 'references', { state })),
    d.backlogs > 0 && link(count(d.backlogs, 'backlog'), 'references'),
    d.dead_letters > 0 && link(count(d.dead_letters, 'dead letter'), 'dead_letters'),
  ].filter(Boolean);
  return parts.length > 0 ? parts.map((part, i) => [i > 0 && ' · ', part]) : h('span', { class: 'muted' }, 'Nothing waits');
}

const lastError = (d) => (d.cause ? h('bdi', null, d.cause) : [statusCode(d.status), ' ', answerText(d.error)]);

function describePause(p, verb) {
  const reach = !p.running ? 'No instance is delivering, and the next to start applies it.'
    : p.applied < p.partitions ? `So far ${p.applied} of ${count(p.partitions, 'partition')} have confirmed.`
    : p.paused ? 'Requests that had begun may still be in flight.' : '';
  return [`${oneLine(p.destination)} is ${verb}d.`, reach, p.warning && sentence(p.warning)].filter(Boolean).join(' ');
}
