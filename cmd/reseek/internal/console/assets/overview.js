// How each connector is faring.

import { connectorPath, get, isAbortError, post, repeat, session, settingsOf } from './api.js';
import { destinationName } from './backlogs.js';
import { causeLine, causeTerms } from './causes.js';
import { chart } from './chart.js';
import { configNotices } from './config.js';
import { h, show } from './dom.js';
import { connectorLine, healthSummary, isUnwell, openReferences, retentionIsShort, stateOf, worstFirst } from './health.js';
import { underwayNotices } from './jobs.js';
import { badge, changeButton, failure, notice, skeleton, toast } from './parts.js';
import { destinationsLink, listLink } from './routes.js';
import { changeFailure, count, formatDuration, label, number, sentence, when } from './words.js';

const meanings = {
  running: 'Records are sent as they come.',
  failing: 'It is sending, but nothing gets through.',
  target_down: 'The target is down. Records wait in Kafka and spend no attempts, and delivery goes on by itself once it is back.',
  at_cap: 'Too many records are open at once, so some partitions wait.',
  blocked: 'Some records cannot be read or sent for now.',
  paused: 'Nothing is sent until somebody resumes it.',
  stopped: 'Nothing is being delivered.',
  not_started: 'Nothing has been delivered yet.',
  failed: 'It cannot go on without an operator.',
};

// The server is asked every two seconds, and answers within about two, with or without Kafka.
const staleAfter = 6000;
const maxAlwaysOpen = 2;

// By name, whether a connector's details are open. It is kept here so that it survives a visit to another view.
const opened = new Map();

export async function overviewView(root, _route, signal) {
  document.title = 'Overview · reseek';
  const pausing = new Set();
  let connectors, config, problem, lastAnswerAt;

  const hasFewConnectors = () => connectors.length <= maxAlwaysOpen;

  function draw() {
    const heading = (status) => h('div', { class: 'heading' }, h('h1', null, 'Overview'), status);
    if (!connectors) return show(root, heading(), problem ? failure('The overview cannot be loaded', problem, refresh) : skeleton(6));
    const isStale = problem || Date.now() - lastAnswerAt > staleAfter;
    const shown = worstFirst(isStale ? connectors.map(asStale) : connectors);
    const live = !shown.some((c) => stateOf(c) === 'unknown');
    if (opened.size === 0 && isUnwell(shown[0])) opened.set(shown[0].name, true);
    const focused = root.contains(document.activeElement) && document.activeElement.id;
    show(root,
      heading(h('span', { class: `live ${live ? 'good' : 'bad'}` }, live ? 'Updates by itself' : 'Not up to date')),
      h('div', { class: 'stack' },
        h('div', null, isStale && notice('bad', sentence(problem?.message ?? 'the server does not answer'), ' These figures came ', when(lastAnswerAt), '.')),
        configNotices(config, connectors),
        !hasFewConnectors() && h('p', { id: 'health' }, healthSummary(shown)),
        h('div', { class: `connectors ${hasFewConnectors() ? 'stack' : 'panel'}` }, shown.map(entry))));
    // A connector moves when its health changes.
    if (focused && document.activeElement.id !== focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }

  function entry(c) {
    const open = hasFewConnectors() || opened.get(c.name) === true;
    const toggle = () => {
      opened.set(c.name, !open);
      draw();
    };
    // The ID keeps a button from coming to mean another connector when the order changes.
    return h('article', { id: `connector-${c.name}`, class: `connector ${hasFewConnectors() ? 'panel' : ''} ${stateOf(c) === 'unknown' ? 'outdated' : ''}`, 'aria-label': c.name },
      !hasFewConnectors() && connectorLine(c, open, toggle),
      open && details(c, hasFewConnectors(), pausing.has(c.name), (verb) => setPaused(c.name, verb)));
  }

  async function refresh() {
    try {
      const overview = await get('/connectors', signal);
      // A reload, or a restart, may have brought other connectors than the session knows.
      if (overview.config && overview.config.loaded_at !== session.loadedAt) {
        const known = JSON.stringify(session.connectors);
        Object.assign(session, await get('/session', signal), { loadedAt: overview.config.loaded_at });
        if (JSON.stringify(session.connectors) !== known) dispatchEvent(new Event('sessionchanged'));
      }
      connectors = overview.items;
      config = overview.config;
      problem = null;
      lastAnswerAt = Date.now();
    } catch (error) {
      if (isAbortError(error)) throw error;
      problem = error;
    }
    draw();
  }

  async function setPaused(name, verb) {
    if (pausing.has(name)) return;
    pausing.add(name);
    draw();
    try {
      const p = await post(`${connectorPath(name)}/${verb}`);
      const confirmed = p.applied === p.partitions ? '' : ` So far ${p.applied} of ${count(p.partitions, 'partition')} have confirmed.`;
      toast(`${name} is ${verb}d, on every instance.${confirmed}${p.warning ? ` ${sentence(p.warning)}` : ''}`);
    } catch (error) {
      toast(changeFailure(`${verb} ${name}`, error));
    }
    pausing.delete(name);
    await refresh();
  }

  draw();
  // The figures age while a request hangs, and while the tab is hidden.
  document.addEventListener('visibilitychange', draw, { signal });
  await Promise.all([repeat(2000, signal, refresh), repeat(1000, signal, draw)]);
}

const asStale = (c) => ({ ...c, all_instances: c.all_instances && { ...c.all_instances, stale: true } });

function details(c, withName, busy, setPaused) {
  const all = c.all_instances;
  const here = c.this_instance;
  const paused = all?.state === 'paused';
  const verb = paused ? 'resume' : 'pause';
  return h('div', { class: 'details' },
    h('header', null,
      h('div', null,
        h('div', { class: 'row' }, withName && [h('h2', null, c.name), badge(stateOf(c))],
          h('span', { class: 'muted' }, 'reads ', settingsOf(c.name)?.topics.join(', '))),
        h('p', null, stateInWords(c))),
      all && changeButton(busy ? 'One moment…' : paused ? 'Resume' : 'Pause', () => setPaused(verb), { id: `pause-${c.name}`, class: paused && 'primary' })),
    h('div', { class: 'stack notices' },
      c.error && notice('bad', sentence(c.error)),
      all?.warning && notice('warn', sentence(all.warning)),
      all?.destinations && destinationsNotice(c.name, all.destinations),
      underwayNotices(all?.underway),
      all?.commands_waiting > 0 && notice('info', `${count(all.commands_waiting, 'change')} still to be applied by an instance.`),
      here.failure && here.failure !== all?.reason && notice('bad', 'On this instance it has failed: ', here.failure)),
    all && h('section', null,
      scopeHeading('All instances', count(all.instances, 'instance'), ', ', count(all.partitions, 'partition'), age(all)),
      h('div', { class: 'stats' }, stats(c, all))),
    h('div', { class: 'halves' },
      h('section', null,
        scopeHeading('This instance only', here.state === 'running' ? '' : `${here.state}, `, `owns ${count(here.partitions, 'partition')}`),
        h('div', { class: 'charts' },
          chart('Delivered', 'good', here.delivered, here.step_seconds), chart('Failed attempts', 'bad', here.failed, here.step_seconds))),
      all && h('section', null, scopeHeading('Commonest failures', 'all instances'), commonest(c, all))));
}

function stateInWords({ all_instances: all, error }) {
  if (!all) return error ? 'Its state is unknown.' : 'Reading its state from Kafka…';
  if (all.stale) return ['Its state cannot be known now. The last reading, ', when(all.as_of), `, was “${label(all.state)}”.`];
  return [meanings[all.state], reason(all), lastDelivery(all)];
}

function destinationsNotice(connector, { in_trouble: inTrouble, incomplete, worst, paused }) {
  if (inTrouble + paused === 0) return null;
  const link = (text, terms) => h('a', { href: destinationsLink(connector, terms) }, text);
  return notice('warn', h('div', { class: 'row' },
    inTrouble > 0 && link(`${incomplete ? 'At least ' : ''}${count(inTrouble, 'destination')} in trouble:`),
    worst.map(({ name, state }) => h('span', null, destinationName(name), ' ', badge(state))),
    paused > 0 && link(`${count(paused, 'destination')} paused`, { state: 'paused' })));
}

function reason({ state, reason, since }) {
  if (state === 'paused') return [' Paused ', reason, since && [', ', when(since)], '.'];
  return [reason && [' ', h('strong', null, sentence(reason))], since && [' It began ', when(since), '.']];
}

function lastDelivery({ state, last_delivery: at }) {
  if (at) return [' The last delivery was ', when(at), '.'];
  return (state === 'running' || state === 'failing') && ' No delivery is on record.';
}

const scopeHeading = (title, ...detail) => h('h3', { class: 'scope' }, title, h('span', null, detail));

/** Large topics are counted less often, and then a figure's age matters. */
const age = (figure) => Date.now() - new Date(figure.as_of) > 15000 && [', as of ', when(figure.as_of)];

function stat(title, value, detail, { href, tone } = {}) {
  return h('div', { class: `stat ${tone || ''}` },
    h('span', null, title), href ? h('a', { class: 'figure', href, 'aria-label': `${title}: ${value}` }, value) : h('span', { class: 'figure' }, value),
    h('small', null, detail));
}

function stats(c, all) {
  const letters = c.dead_letters;
  const states = ['retrying', 'waiting', 'held', 'unreadable'].filter((state) => all.references?.[state] > 0);
  const open = all.references && openReferences(all);
  const left = new Date(all.expires) - Date.now();
  const byState = states.map((state, i) =>
    [i > 0 && ' · ', h('a', { href: listLink(c.name, 'references', { state }) }, `${number(all.references[state])} ${state}`)]);
  if (all.backlogs) byState.push([open > 0 && ' · ', h('a', { href: listLink(c.name, 'references') }, `more in ${count(all.backlogs, 'backlog')}`)]);
  return [
    letters
      ? stat('Dead letters', number(letters.count), [letters.count ? 'given up on, until redriven' : 'none to deal with', age(letters)],
        { href: listLink(c.name, 'dead_letters'), tone: letters.count > 0 && 'bad' })
      : stat('Dead letters', '–', all.references ? 'being counted…' : 'unknown'),
    all.references
      ? stat('Open references', number(open), byState.length > 0 ? byState : 'nothing is being retried', { href: listLink(c.name, 'references') })
      : stat('Open references', '–', 'unknown'),
    stat('Lag', number(all.lag), 'records still to be read or sent'),
    all.expires
      ? stat('Retention left', left > 0 ? formatDuration(left) : 'None', 'for the oldest unfinished record', { tone: retentionIsShort(all) && 'bad' })
      : stat('Retention left', '–', all.warning ? 'see the warning above' : 'no record is at risk'),
  ];
}

function commonest(c, all) {
  const causes = [
    ...(c.dead_letters?.causes ?? []).map((cause) => ({ cause, list: 'dead_letters' })),
    ...(all.causes ?? []).map((cause) => ({ cause, list: 'references' })),
  ].sort((a, b) => b.cause.count - a.cause.count).slice(0, 4);
  if (causes.length === 0) return h('p', { class: 'muted' }, c.dead_letters ? 'Nothing has failed that is not dealt with.' : 'Not known yet.');
  return h('ul', { class: 'commonest' }, causes.map(({ cause, list }) =>
    h('li', null, h('a', { href: listLink(c.name, list, causeTerms(list, cause)) }, causeLine(cause)))));
}
