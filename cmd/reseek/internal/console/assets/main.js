// Signs in, and draws the view that the URL names.

import { watchAction } from './action.js';
import { get, isAbortError, session, settingsOf, token } from './api.js';
import { drawBar } from './bar.js';
import { destinationsView } from './destinations.js';
import { h, mount } from './dom.js';
import { dropAllDrafts, hasDrafts } from './drafts.js';
import { failuresView } from './failures.js';
import { watchJobs } from './jobs.js';
import { overviewView } from './overview.js';
import { empty, failure, skeleton } from './parts.js';
import { recordView } from './record.js';
import { currentRoute } from './routes.js';
import { searchView } from './search.js';
import { signIn } from './signin.js';
import { refreshTimes } from './words.js';

const views = { overview: overviewView, destinations: destinationsView, failures: failuresView, record: recordView, search: searchView };
const main = document.getElementById('view');
let viewAbort = new AbortController();

function leaveView() {
  viewAbort.abort();
  viewAbort = new AbortController();
  for (const open of document.querySelectorAll('dialog')) open.close();
}

async function draw() {
  if (!session.connectors) return;
  const focused = document.activeElement?.id;
  leaveView();
  const route = currentRoute();
  const root = h('div');
  mount(main, root);
  drawBar(route);
  if (!views[route.view] || (route.connector !== undefined && !settingsOf(route.connector))) {
    document.title = 'Not found · reseek';
    const why = route.connector ? `This instance runs no connector named ${route.connector}.` : 'The link may have been cut short.';
    mount(root, empty('There is no such page', why, h('a', { class: 'button', href: '#/' }, 'Go to the overview')));
    return;
  }
  const running = views[route.view](root, route, viewAbort.signal);
  const refocus = focused && focused !== main.id && document.getElementById(focused);
  (refocus || main).focus({ preventScroll: true });
  if (!refocus) scrollTo(0, 0);
  await running;
}

async function start() {
  leaveView();
  delete session.connectors;
  drawBar();
  mount(main, skeleton(4));
  try {
    Object.assign(session, await get('/session'));
  } catch (error) {
    if (error.status === 401) signIn(main, start);
    else mount(main, failure('The console cannot start', error, start));
    return;
  }
  await draw();
}

function signOut() {
  if (hasDrafts() && !confirm('Sign out, and throw away the edits that you have not sent?')) return;
  dropAllDrafts();
  token.clear();
  start();
}

addEventListener('hashchange', draw);
addEventListener('signedout', start);
addEventListener('sessionchanged', () => drawBar(currentRoute()));
addEventListener('signout', signOut);
// Leaving a view aborts whatever it was waiting for, which is no error.
addEventListener('unhandledrejection', (event) => {
  if (isAbortError(event.reason)) event.preventDefault();
});
addEventListener('keydown', (event) => {
  const search = document.getElementById('search');
  if (event.key === '/' && search && !event.target.closest('input:not([type=checkbox]), textarea, select, dialog')) {
    event.preventDefault();
    search.select();
    search.focus();
  }
});
setInterval(refreshTimes, 5000);
watchJobs(watchAction);
start();
