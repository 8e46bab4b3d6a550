// The bulk actions of this instance, shown above every view. A job lives in its instance's memory and is lost
// in a restart, so the tab remembers each job that it has seen under way, to say how far that job got.

import { get, repeat, session } from './api.js';
import { h, show } from './dom.js';
import { button, notice, progress } from './parts.js';
import { listLink } from './routes.js';
import { capitalize, count, nouns, number, sentence, when } from './words.js';

const storageKey = 'reseek.jobs';
const maxRemembered = 10;

/** By ID, each job as it was last seen, with when that was, and whether the instance has forgotten it since. */
const known = new Map(JSON.parse(sessionStorage.getItem(storageKey)));
let unreachable = false;
let onShow;

export const andBacklogs = (n) => (n > 0 ? ` and ${count(n, 'backlog')}` : '');

export const describeAction = ({ action, list, outcome }) =>
  `${capitalize(action)} ${count(outcome.count, nouns[list])}${andBacklogs(outcome.backlogs?.length)}`;

export const describeProgress = ({ progress: { done, total } }) => `It had got through at least ${number(done)} of ${number(total)}.`;

/** A notice for each bulk action that anyone is applying, on any instance or command line. */
export const underwayNotices = (underway = []) =>
  underway.map(({ action, by, done, total }) => notice('info', `Under way: a ${action} by ${by}, at ${number(done)} of ${number(total)}.`));

/** Notes an action that is being applied. */
export function rememberJob(job) {
  known.set(job.id, { job, seen: Date.now() });
  for (const id of [...known.keys()].slice(0, -maxRemembered)) known.delete(id);
  save();
}

/** Drops an action whose result the person has seen. */
export function forgetJob(id) {
  known.delete(id);
  save();
  draw();
}

const save = () => sessionStorage.setItem(storageKey, JSON.stringify([...known]));

const endedCleanly = ({ state, outcome }) => state === 'done' && !outcome?.refused && !outcome?.waiting;

async function refresh() {
  if (!session.connectors) return draw();
  const asked = Date.now();
  try {
    const { items } = await get('/jobs');
    for (const entry of known.values()) entry.forgotten = entry.seen < asked;
    for (const job of items) {
      if (endedCleanly(job)) known.delete(job.id);
      else if (job.state === 'applying' || (known.has(job.id) && job.state !== 'ready')) rememberJob(job);
    }
    unreachable = false;
  } catch {
    unreachable = true;
  }
  save();
  draw();
}

function jobLine({ job, seen, forgotten }) {
  const title = `${describeAction(job)} in ${job.connector}, by ${job.by}`;
  if (job.state === 'applying' && !forgotten && !unreachable) {
    return h('div', { id: `job-${job.id}`, class: 'panel running' }, progress(`${title}:`, job.progress), button('Show', () => onShow(job), { class: 'small' }));
  }
  const lastSeen = [describeProgress(job), ' That was ', when(seen), '.'];
  const statusText = job.state !== 'applying' ? [describeResult(job), job.error && ` ${sentence(job.error)}`]
    : forgotten ? ['The instance no longer knows of it, as after a restart. ', lastSeen, ' Any that it did not reach are as they were.']
    : ['The instance does not answer, so it may have stopped. ', lastSeen];
  return h('div', { id: `job-${job.id}`, class: 'interrupted', role: 'status' }, notice('warn', h('div', { class: 'row spread' },
    h('p', null, h('strong', null, title, '. '), statusText),
    h('div', { class: 'row' }, h('a', { href: listLink(job.connector, job.list) }, 'See what is left'),
      button('Dismiss', () => forgetJob(job.id), { class: 'small' })))));
}

function describeResult({ outcome: { applied, waiting, unsent, refused = [] } }) {
  const others = [[waiting, 'waiting for an instance'], [refused.reduce((sum, note) => sum + note.count, 0), 'refused'], [unsent, 'not reached']];
  return `It ended with ${number(applied)} applied${others.filter(([n]) => n > 0).map(([n, what]) => `, ${number(n)} ${what}`).join('')}.`;
}

const draw = () => show(document.getElementById('jobs'), session.connectors && [...known.values()].map(jobLine));

/** Follows the jobs for as long as the page is open. showJob opens the dialog of one. */
export function watchJobs(showJob) {
  onShow = showJob;
  return repeat(2000, undefined, refresh);
}
