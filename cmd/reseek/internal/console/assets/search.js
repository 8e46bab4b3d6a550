// What every connector has for one key or ID: dead letters and open references together.

import { connectorPath, get, isAbortError, session } from './api.js';
import { backlogNotice } from './backlogs.js';
import { h, oneLine, show } from './dom.js';
import { outcomesPart } from './outcomes.js';
import { badge, button, empty, notice, progress } from './parts.js';
import { idPath, isID, listLink, listPath, recordLink, reload, rememberSearch, searchLink } from './routes.js';
import { recordTable } from './rows.js';
import { count, nouns, sentence, standingOf } from './words.js';

const maxRows = 25;
const lists = ['dead_letters', 'references'];
const titles = { dead_letters: 'dead letter', references: 'open reference' };

export async function searchView(root, { terms }, signal) {
  document.title = 'Search · reseek';
  rememberSearch();
  const { q: text = '', key_hex: keyHex, resolved } = terms;
  // A key can look like an ID, so such a text is taken for both.
  const id = isID(text) && text;
  const byKey = session.payloads && (keyHex ? { key_hex: keyHex } : text && { key: text });
  if (!id && !byKey) {
    return show(root, session.payloads ? empty('Search', 'Type a record’s whole key, or its ID, such as orders/1/51, into the box above.')
      : empty('Search by ID', 'Type a record’s ID, such as orders/1/51. Keys are hidden on this server, by its setting admin.payloads.'));
  }
  const stop = new AbortController();
  const searching = AbortSignal.any([signal, stop.signal]);
  const results = [];
  let phase = 'searching'; // and then done or stopped
  let searchProgress;

  function draw() {
    const shown = results.filter((result) => hasMatches(result) || result.problem);
    const keyless = session.connectors.filter((c) => !c.dead_letter_payloads).map((c) => c.name);
    show(root,
      h('div', { class: 'heading' },
        h('h1', null, 'Search for ', h('bdi', { class: 'mono' }, keyHex ? `0x${keyHex}` : oneLine(text))),
        byKey && h('a', { id: 'resolved', href: searchLink({ ...terms, resolved: !resolved && 'true' }) }, `${resolved ? 'Leave out' : 'Include'} dead letters that are dealt with`)),
      h('div', { class: 'stack' },
        h('div', null, byKey && keyless.length > 0 && notice('warn', `A search by key cannot find the dead letters of ${keyless.join(', ')}, which are stored without their payloads.`)),
        shown.map((result) => resultPanel(result, byKey, resolved)),
        phase === 'searching' && h('div', { class: 'panel' }, progress(`Searching ${results.at(-1).connector}…`, searchProgress, () => stop.abort())),
        phase === 'stopped' && empty('The search was cancelled', 'There may be more that match.', button('Search again', reload)),
        phase === 'done' && shown.length === 0 && empty('Nothing was found', [
          byKey && 'No dead letter or open reference has this key, which must match whole, capitals included. Without outcomes.enabled, a record that was delivered, or whose dead letter has expired, is found only by its ID. ',
          id && 'No connector here has a record with this ID.'])));
  }

  const onProgress = (p) => {
    searchProgress = p;
    draw();
  };

  async function readList(connector, list) {
    const found = { items: [] };
    do {
      const query = new URLSearchParams({
        ...byKey, ...(resolved && list === 'dead_letters' && { resolved }), ...(found.next && { cursor: found.next }), limit: maxRows - found.items.length,
      });
      const page = await get(`${connectorPath(connector)}/${listPath(list)}?${query}`, searching, onProgress);
      Object.assign(found, page, { items: [...found.items, ...page.items], next: page.next });
      onProgress(page.searched);
    } while (found.next && found.items.length < maxRows);
    return found;
  }

  async function readRecord(connector) {
    try {
      return await get(`${connectorPath(connector)}/records/${idPath(id)}`, searching, onProgress);
    } catch (error) {
      if (![400, 404].includes(error.status)) throw error;
    }
  }

  // One request at a time, since an instance serves only two at once among all its callers.
  for (const { name: connector, outcomes } of session.connectors) {
    const result = { connector };
    results.push(result);
    onProgress();
    try {
      if (id) result.record = await readRecord(connector);
      // References come first: a record that becomes a dead letter meanwhile is then in one list at least.
      if (byKey) for (const list of lists.toReversed()) result[list] = await readList(connector, list);
      if (byKey && outcomes) result.outcomes = await get(`${connectorPath(connector)}/outcomes?${new URLSearchParams({ ...byKey, limit: maxRows })}`, searching);
    } catch (error) {
      if (isAbortError(error)) break;
      result.problem = error;
    }
  }
  phase = stop.signal.aborted ? 'stopped' : 'done';
  draw();
}

const hasOutcomes = ({ outcomes }) => outcomes?.items.length > 0 || outcomes?.searched_since;

const hasMatches = (result) => result.record || hasOutcomes(result) || result.references?.backlogs || lists.some((list) => result[list]?.items.length > 0);

function resultPanel(result, byKey, resolved) {
  const { connector, record, problem } = result;
  const part = (list, { items, next }) => items.length > 0 && h('section', { class: list },
    h('div', { class: 'row spread padded' },
      h('h3', null, next && 'At least ', count(items.length, titles[list]), ' with this key'),
      h('a', { href: listLink(connector, list, { ...byKey, resolved: list === 'dead_letters' && resolved }) }, `Open in the list of ${nouns[list]}s`)),
    recordTable(connector, list, items));
  return h('section', { class: 'panel found', 'aria-label': connector },
    h('header', null, h('h2', null, connector)),
    problem && notice('bad', 'It could not be searched in full. ', sentence(problem.message)),
    record && recordPart(connector, record),
    lists.map((list) => result[list] && part(list, result[list])),
    hasOutcomes(result) && outcomesPart(connector, result.outcomes),
    result.references && backlogNotice(result.references, byKey));
}

const recordPart = (connector, record) => h('section', { class: 'by-id' },
  h('div', { class: 'row padded' }, h('h3', null, 'The record with this ID'),
    h('a', { class: 'mono', href: recordLink(connector, record.id) }, record.id), badge(standingOf(record))),
  record.dead_letters.length > 0 && recordTable(connector, 'dead_letters', record.dead_letters.toReversed()),
  record.reference && recordTable(connector, 'references', [record.reference]));
