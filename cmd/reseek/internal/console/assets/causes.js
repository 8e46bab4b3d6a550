// The failures of a list, grouped by cause. Grouping is a scan on the server.

import { abandon, aborted, connectorPath, follow, post, session, working } from './api.js';
import { h, show } from './dom.js';
import { badge, button, failure, progress, skeleton, statusCode } from './parts.js';
import { listLink } from './routes.js';
import { number } from './words.js';

const shownAtFirst = 8;
const keepFor = 30_000;

// The last scan, so that turning a page or choosing a cause does not repeat it.
let kept = {};

export const forgetCauses = () => (kept = {});

/** Returns the filter that picks a cause, or nothing for the group of those that found no room. */
export function causeTerms(list, cause) {
  if (session.payloads) return cause.cause && { cause: cause.cause };
  return { [list === 'references' ? 'state' : 'reason']: cause.kind, status: String(cause.status ?? 'none') };
}

function wordsOf({ error, kind }) {
  if (error) return h('bdi', { class: 'answer' }, error);
  const text = kind === 'waiting' ? 'Not tried yet' : session.payloads ? 'No answer was kept' : 'The answer is hidden';
  return h('span', { class: 'answer muted' }, text);
}

export const causeLine = (cause) =>
  [h('strong', { class: 'count' }, number(cause.count)), h('span', { class: 'row' }, badge(cause.kind), statusCode(cause.status)), wordsOf(cause)];

/** Draws the causes into root, and passes the groups to onGroups once they are known. */
export async function drawCauses(root, route, signal, onGroups) {
  const { connector, list, terms } = route;
  const { cause: chosen, cursor, resolved, ...filter } = terms;
  const request = { list, filter, resolved: resolved === 'true' };
  const key = JSON.stringify([connector, request]);
  const again = () => drawCauses(root, route, signal, onGroups);

  const draw = (groups, most) => {
    if (groups.count === 0) return show(root, h('p', { class: 'muted padded' }, 'Nothing to group.'));
    const item = (cause, i) => {
      const picks = causeTerms(list, cause);
      const current = chosen !== undefined && cause.cause === chosen;
      const href = picks && listLink(connector, list, { ...filter, resolved, ...(!current && picks) });
      return h('li', null, h('a', { id: `cause-${i}`, href, 'aria-current': current && 'true' },
        causeLine(cause), h('progress', { max: groups.count, value: cause.count, 'aria-hidden': 'true' })));
    };
    const more = groups.causes.length - most;
    show(root, h('ul', null, groups.causes.slice(0, most).map(item)),
      groups.causes.slice(0, most).some((c) => c.error?.includes('#')) && h('small', { class: 'hint' }, '# stands for words that vary.'),
      more > 0 && h('div', { class: 'padded' }, button(`Show ${number(more)} more`, () => draw(groups, Infinity), { class: 'small' })));
  };

  if (kept.key !== key || Date.now() > kept.until) {
    show(root, skeleton(3));
    let job;
    try {
      const began = Date.now();
      job = await post(`${connectorPath(connector)}/scans`, request);
      job = await follow(job, signal, (j) =>
        show(root, progress(j.state === 'queued' ? 'Waiting for other scans…' : 'Grouping…', j.progress, () => abandon(j))));
      if (job.state === 'failed') throw new Error(job.error);
      if (job.state === 'cancelled') {
        return show(root, h('div', { class: 'padded stack' }, h('p', { class: 'muted' }, 'Grouping was cancelled.'), button('Group again', again)));
      }
      kept = { key, groups: job.groups, until: Date.now() + Math.max(keepFor, 20 * (Date.now() - began)) };
    } catch (error) {
      if (job && working(job)) abandon(job);
      // The list beside it reports a bad filter.
      if ([400, 403].includes(error.status)) show(root, h('p', { class: 'muted padded' }, 'Nothing to group.'));
      else if (!aborted(error)) show(root, failure('Cannot group them', error, again));
      return;
    }
  }
  const { groups } = kept;
  draw(groups, Math.max(shownAtFirst, chosen ? groups.causes.findIndex((c) => c.cause === chosen) + 1 : 0));
  onGroups(groups);
}
