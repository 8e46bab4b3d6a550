// The failures of a list, grouped by cause. Grouping is a scan on the server.

import { cancelJob, connectorPath, followJob, isAbortError, isWorking, post, session } from './api.js';
import { h, show, visible } from './dom.js';
import { answerText, badge, button, failure, progress, readableAnswer, skeleton, statusCode } from './parts.js';
import { listLink } from './routes.js';
import { number, when } from './words.js';

const shownAtFirst = 8;
const slowScanMs = 1000;

// The last scan, so that turning a page or choosing a cause does not repeat a costly one.
let lastScan = {};

export const forgetCauses = () => (lastScan = {});

/** Returns the filter that picks a cause. For the shared group of rare causes, it picks every failure with their status. */
export function causeTerms(list, cause) {
  if (cause.cause) return { cause: cause.cause };
  return { [list === 'references' ? 'state' : 'reason']: cause.kind, status: String(cause.status ?? 'none') };
}

function describeCause({ cause, error, kind }) {
  if (error && !cause) return h('span', { class: 'answer muted' }, 'Many different answers, each rare. This opens every failure with this status.');
  if (error) return answerText(error, { class: 'answer', title: visible(readableAnswer(error)) });
  const text = kind === 'waiting' ? 'Not tried yet' : session.payloads ? 'No answer was kept' : 'The answer is hidden';
  return h('span', { class: 'answer muted' }, text);
}

export const causeLine = (cause) =>
  [h('strong', { class: 'count' }, number(cause.count)), h('span', { class: 'row' }, badge(cause.kind), statusCode(cause.status)), describeCause(cause)];

/** Draws the causes into root, and passes the groups to onGroups once they are known. */
export async function drawCauses(root, route, signal, onGroups) {
  const { connector, list, terms } = route;
  const { cause: chosen, cursor, resolved, ...filter } = terms;
  const request = { list, filter, resolved: resolved === 'true' };
  const key = JSON.stringify([connector, request]);
  const drawAgain = () => drawCauses(root, route, signal, onGroups);

  const draw = (groups, most) => {
    if (groups.count === 0) return show(root, h('p', { class: 'muted padded' }, 'Nothing to group.'));
    const item = (cause, i) => {
      const picks = causeTerms(list, cause);
      const current = chosen !== undefined && cause.cause === chosen;
      const href = listLink(connector, list, { ...filter, resolved, ...(!current && picks) });
      return h('li', null, h('a', { id: `cause-${i}`, href, 'aria-current': current && 'true' },
        causeLine(cause), h('progress', { max: groups.count, value: cause.count, 'aria-hidden': 'true' })));
    };
    const more = groups.causes.length - most;
    show(root, h('ul', null, groups.causes.slice(0, most).map(item)),
      groups.causes.slice(0, most).some((c) => c.error?.includes('#')) && h('small', { class: 'hint' }, '# stands for words that vary.'),
      lastScan.until > lastScan.at && h('small', { class: 'hint' }, 'Counted ', when(lastScan.at), '.'),
      more > 0 && h('div', { class: 'padded' }, button(`Show ${number(more)} more`, () => draw(groups, Infinity), { class: 'small' })));
  };

  if (lastScan.key !== key || Date.now() >= lastScan.until) {
    show(root, skeleton(3));
    let job;
    try {
      const began = Date.now();
      job = await post(`${connectorPath(connector)}/scans`, request);
      job = await followJob(job, signal, (j) =>
        show(root, progress(j.state === 'queued' ? 'Waiting for other scans…' : 'Grouping…', j.progress, () => cancelJob(j))));
      if (job.state === 'failed') throw new Error(job.error);
      if (job.state === 'cancelled') {
        return show(root, h('div', { class: 'padded stack' }, h('p', { class: 'muted' }, 'Grouping was cancelled.'), button('Group again', drawAgain)));
      }
      const took = Date.now() - began;
      lastScan = { key, groups: job.groups, at: began, until: took > slowScanMs ? Date.now() + 20 * took : began };
    } catch (error) {
      if (job && isWorking(job)) cancelJob(job);
      // The list beside it reports a bad filter.
      if ([400, 403].includes(error.status)) show(root, h('p', { class: 'muted padded' }, 'Nothing to group.'));
      else if (!isAbortError(error)) show(root, failure('Cannot group them', error, drawAgain));
      return;
    }
  }
  const { groups } = lastScan;
  draw(groups, Math.max(shownAtFirst, chosen ? groups.causes.findIndex((c) => c.cause === chosen) + 1 : 0));
  onGroups(groups);
}
