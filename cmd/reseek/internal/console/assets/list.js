// One page of a list, with its selection and the actions on it.

import { startAction } from './action.js';
import { connectorPath, get, isAbortError } from './api.js';
import { backlogNotice } from './backlogs.js';
import { h, show } from './dom.js';
import { button, changeButton, empty, failure, progress, skeleton } from './parts.js';
import { go, isID, listLink, listPath, recordLink, reload } from './routes.js';
import { recordTable } from './rows.js';
import { isSelectable, maxSelected, selectionOf } from './selection.js';
import { capitalize, count, nouns, number } from './words.js';

const pageSize = 25;
const actions = { dead_letters: ['redrive', 'discard'], references: ['retry', 'hold', 'discard'] };

export function recordList({ connector, list, terms }, carried, signal) {
  const { cursor, resolved, ...filter } = terms;
  const filtered = Object.keys(filter).length > 0;
  const element = h('section', { class: 'panel records', 'aria-label': 'Records' });
  const items = [];
  const selection = selectionOf(JSON.stringify([connector, list, filter, resolved]), items, () => draw());
  let next = cursor;
  let phase = 'loading'; // then searching, and at last done, stopped or failed
  let searchProgress, problem, total, cause, stop;
  let lastPage = {};

  /** Fills the page. The server searches for a second at a time, and says where it has got to. */
  async function load() {
    stop = new AbortController();
    const searching = (p) => {
      phase = 'searching';
      searchProgress = p;
      draw();
    };
    phase = searchProgress ? 'searching' : 'loading';
    problem = null;
    draw();
    try {
      for (;;) {
        const query = new URLSearchParams({ ...filter, ...(resolved && { resolved }), ...(next && { cursor: next }), limit: pageSize - items.length });
        const page = await get(`${connectorPath(connector)}/${listPath(list)}?${query}`, AbortSignal.any([signal, stop.signal]), searching);
        items.push(...page.items);
        next = page.next;
        lastPage = page;
        if (!next || items.length >= pageSize) break;
        searching(page.searched);
      }
      phase = 'done';
    } catch (error) {
      phase = isAbortError(error) ? 'stopped' : 'failed';
      problem = error;
    }
    draw();
  }

  function loadAgain() {
    items.length = 0;
    next = cursor;
    searchProgress = undefined;
    total = undefined;
    return load();
  }

  async function run(action, scopeOfAction) {
    const job = await startAction(connector, { action, list, ...scopeOfAction }, { cause });
    if (!job) return;
    selection.clear();
    if (!signal.aborted) reload();
  }

  const actionButtons = (scope, scopeOfAction) => actions[list].map((action, i) =>
    changeButton(`${capitalize(action)} ${scope}…`, () => run(action, scopeOfAction), { id: action, class: `small ${i === 0 ? 'primary' : ''}` }));

  const allOnView = () => phase === 'done' && !cursor && !next;
  const contradictsCount = () => total !== undefined && (allOnView() ? total !== items.length : total < items.length);

  function title() {
    if (allOnView()) return count(items.length, nouns[list]);
    if (total === undefined) return capitalize(`${nouns[list]}s`);
    return contradictsCount() ? `At least ${count(items.length, nouns[list])}` : count(total, nouns[list]);
  }

  // Actions on all records are at the top, and actions on a selection at the bottom, so that neither ever appears where the other just was.
  const toolbar = () => h('header', null,
    h('h2', { 'aria-live': 'polite' }, title()),
    selection.size() === 0 && (items.some(isSelectable) || lastPage.backlogs) && h('div', { class: 'row' }, actionButtons('all', filtered ? { filter } : { all: true })));

  function selectionBar() {
    const elsewhere = phase === 'done' ? selection.elsewhere() : 0;
    const clear = () => {
      selection.clear();
      draw();
    };
    return h('footer', { id: 'selection' },
      h('div', { class: 'row' },
        h('strong', { 'aria-live': 'polite' }, `${number(selection.size())} selected`, elsewhere > 0 && `, ${number(elsewhere)} not on this page`,
          selection.size() === maxSelected && ', which is the most'),
        button('Clear', clear, { id: 'clear-selection', class: 'small quiet' })),
      h('div', { class: 'row' }, actionButtons(number(selection.size()), { records: selection.records() })));
  }

  function emptyState() {
    const link = (text, href) => h('a', { class: 'button', href }, text);
    const other = list === 'references' ? 'dead_letters' : 'references';
    if (cursor) return empty('No more', 'The list ends on the page before this one.');
    if (lastPage.backlogs) return empty('No references match', 'The records in a backlog get references as their turn comes.');
    if (!filtered) {
      return list === 'references'
        ? empty('No open references', 'No record is being retried, held or kept waiting.', link('See the dead letters', listLink(connector, other)))
        : empty('No dead letters', 'None is left to deal with.', link('See the open references', listLink(connector, other)));
    }
    const searched = Object.values(carried).some(Boolean);
    return empty(`No ${nouns[list]}s match`, filter.key ? 'A key must match whole, capitals included.' : 'They may have been dealt with, or the filters may be too narrow.',
      isID(filter.id ?? '') && link('See where it stands', recordLink(connector, filter.id)),
      searched && link(`Look in ${nouns[other]}s`, listLink(connector, other, carried)),
      searched && other === 'references' && !resolved && link('Include those dealt with', listLink(connector, list, { ...filter, resolved: 'true' })),
      link('Clear the filters', listLink(connector, list)));
  }

  // A cursor leads only onwards, so the way back is kept in the browser's history.
  function pager() {
    const trail = history.state?.trail ?? [];
    const turn = (to, back) => () => go(listLink(connector, list, { ...terms, cursor: to }), { trail: back });
    return h('footer', null,
      button(cursor && trail.length === 0 ? '← First page' : '← Previous', turn(trail.at(-1), trail.slice(0, -1)), { class: 'small', disabled: !cursor }),
      button('Next →', turn(next, [...trail, cursor]), { id: 'next', class: 'small', disabled: !next || phase !== 'done' }));
  }

  const status = () => ({
    loading: () => skeleton(6),
    searching: () => progress('Searching…', searchProgress, () => stop.abort()),
    stopped: () => empty('The search was cancelled', 'There may be more that match.', button('Go on searching', load)),
    failed: () => failure('This list cannot be shown', problem, ...([400, 403].includes(problem.status) ? [() => go(listLink(connector, list)), 'Clear the filters'] : [load])),
    done: () => items.length === 0 && emptyState(),
  })[phase]();

  const draw = () => show(element, toolbar(), h('div', null, backlogNotice(lastPage, filter)), h('div', null, status()),
    items.length > 0 && recordTable(connector, list, items, selection), (cursor || (next && phase === 'done')) && pager(), selection.size() > 0 && selectionBar());

  function setGroups(groups) {
    cause = filter.cause && groups.causes.find((c) => c.cause === filter.cause);
    total = filter.cause ? (cause?.count ?? 0) : groups.count;
    draw();
  }

  return { element, load, loadAgain, setGroups, contradictsCount };
}
