// The dialog of an action: first the count, then the question, the progress and the result.

import { cancelJob, connectorPath, followJob, isAbortError, post } from './api.js';
import { backlogDiscards } from './backlogs.js';
import { forgetCauses } from './causes.js';
import { h, show } from './dom.js';
import { describeTerm } from './filters.js';
import { andBacklogs, describeAction, describeProgress, forgetJob, rememberJob, underwayNotices } from './jobs.js';
import { answerText, button, changeButton, dialog, notice, progress, toast } from './parts.js';
import { capitalize, count, nouns, number, sentence } from './words.js';

const effects = {
  retry: 'Each is tried now, and a held one gets a fresh set of attempts. It still waits for earlier records with its key.',
  hold: 'None is tried again until somebody retries it. Later records with the same key wait too.',
  redrive: 'Each is sent to the target again, after any newer records with its key. One that fails again comes back as a new dead letter.',
  'discard references': 'They will never be delivered, and leave no dead letter. The records that wait behind them go on.',
  'discard dead_letters': 'They leave the list without being sent, and can no longer be redriven.',
};

const pastTense = { retry: 'retried', hold: 'put on hold', edit: 'edited', redrive: 'redriven', discard: 'discarded' };
const defaultRate = 200;

/**
 * Counts, asks and applies. Set the option reviewed if the person has already seen exactly what will change,
 * and need not be asked again. The option cause is the group of failures that the filter names.
 * It resolves once the dialog has closed. Its value is the job, unless the person backed out before anything changed.
 */
export const startAction = (connector, request, options = {}) =>
  runDialog((more) => post(`${connectorPath(connector)}/actions`, { ...request, ...more }), request, options);

/** Shows an action that is already under way. */
export const watchAction = (job) => runDialog(async () => job, job, {});

function runDialog(startJob, request, { reviewed, cause }) {
  const box = dialog(capitalize(request.action), 'action');
  const closed = new AbortController();
  const close = () => box.close();
  let job, confirmed;

  const draw = (title, body, ...buttons) => {
    show(box, h('h2', null, title), h('div', { class: 'stack tight', 'aria-live': 'polite' }, body), h('footer', null, buttons));
    if (!box.contains(document.activeElement) || document.activeElement === box) box.querySelector('footer button').focus();
  };
  const drawProgress = (latest) => {
    job = latest;
    if (job?.state !== 'applying') {
      const text = job?.state === 'queued' ? 'Waiting for other scans…' : 'Counting…';
      return draw(`${capitalize(request.action)} ${nouns[request.list]}s`, progress(text, job?.progress), button('Cancel', close, { id: 'cancel' }));
    }
    rememberJob(job);
    draw(describeAction(job), [progress('Applying…', job.progress), h('p', { class: 'muted' }, 'It goes on if you close this. Its progress is then at the top of the page.')],
      button('Close', close, { id: 'leave' }),
      changeButton('Stop', () => post(`/jobs/${job.id}/cancel`).catch((error) => toast(error.message)), { id: 'stop' }));
  };

  async function runStep(step) {
    try {
      job = await step();
      if (closed.signal.aborted && !confirmed) return cancelJob(job);
      job = await followJob(job, closed.signal, drawProgress);
      if (job.state !== 'ready') drawResult();
      else if (reviewed && !job.outcome.warnings) await confirm();
      else drawQuestion();
    } catch (error) {
      if (isAbortError(error)) return;
      const begun = job?.state === 'applying';
      const unsure = begun || (confirmed && ![401, 403, 404, 409].includes(error.status));
      draw(unsure ? 'The outcome is unknown' : 'Nothing was changed',
        [notice('bad', sentence(error.message)), unsure && h('p', null, begun && `${describeProgress(job)} `, 'Look at the list before you try again.')],
        button('Close', close, { id: 'done' }));
    }
  }

  function drawResult() {
    forgetJob(job.id);
    draw(...describeResult(job), button('Close', close, { id: 'done', class: 'primary' }));
  }

  function confirm() {
    if (confirmed) return;
    const rate = box.querySelector('#rate');
    if (rate && !rate.reportValidity()) return;
    confirmed = true;
    return runStep(() => post(`/jobs/${job.id}/confirm`, rate && { rate: rate.valueAsNumber }));
  }

  function skipOvertaken() {
    cancelJob(job);
    drawProgress();
    return runStep(() => startJob({ skip_overtaken: true }));
  }

  function drawQuestion() {
    const { action, list, outcome } = job;
    const more = outcome.count - Math.min(outcome.sample.length, 5);
    draw(`${describeAction(job)}?`, [
      h('p', null, effects[action] ?? effects[`${action} ${list}`]),
      h('div', { class: 'sample' },
        !request.records && h('p', null, request.all ? `Every ${nouns[list]}` : Object.entries(request.filter).map(describeTerm).join(' · '), ` in ${job.connector}, on all pages:`),
        !request.records && cause?.error && h('p', null, h('strong', null, answerText(cause.error))),
        h('p', null, h('span', { class: 'mono' }, outcome.sample.slice(0, 5).join(', ')), more > 0 && ` and ${number(more)} more`)),
      backlogDiscards(outcome, 'Also every record in '),
      notes(outcome),
      outcome.warnings?.map(noteLine('warn', `of ${number(outcome.count)}`)),
      outcome.overtaken > 0 && h('p', null, button(`Leave out the ${number(outcome.overtaken)} with a newer record`, skipOvertaken, { id: 'skip-overtaken' })),
      underwayNotices(outcome.underway),
      !outcome.running && notice('warn', 'No instance is delivering. The change waits in Kafka for the next to start.'),
      action === 'redrive' && outcome.count > 1 && h('label', { class: 'row' }, 'At most',
        h('input', { id: 'rate', type: 'number', min: 1, max: 10000, value: defaultRate, required: true }), 'records a second'),
    ], button('Cancel', close, { id: 'cancel' }), button(describeAction(job), confirm, { id: 'confirm', class: action === 'discard' ? 'danger' : 'primary' }));
  }

  drawProgress();
  runStep(startJob);
  return new Promise((resolve) => box.addEventListener('close', () => {
    closed.abort();
    const undecided = !confirmed && ['queued', 'counting', 'ready'].includes(job?.state);
    if (undecided) cancelJob(job);
    else forgetCauses();
    resolve(undecided ? undefined : job);
  }));
}

const noteLine = (tone, verb) => ({ count: n, first, why }) =>
  notice(tone, h('strong', null, `${number(n)} ${verb}`), first && ` (${first}${n > 1 ? ' and others' : ''})`, `: ${why}.`);

function notes({ refused = [], skipped = [], backlogs_left: left = [] }) {
  return [refused.map(noteLine('bad', 'refused')), skipped.map(noteLine('warn', 'skipped')),
    left.map((note) => noteLine('warn', note.count === 1 ? 'backlog left' : 'backlogs left')(note))];
}

function describeResult({ state, error, action, list, outcome }) {
  if (!outcome || (outcome.count === 0 && !outcome.backlogs)) {
    const why = error ? notice('bad', sentence(error)) : !outcome.refused && !outcome.skipped && h('p', null, `No ${nouns[list]} matches any more.`);
    return ['Nothing was changed', [why, outcome && notes(outcome)]];
  }
  const sends = ['retry', 'redrive', 'edit'].includes(action);
  const backlogs = (result) => outcome.backlogs?.filter((backlog) => backlog.result === result).length ?? 0;
  const changed = outcome.applied + outcome.waiting + backlogs('discarded') + backlogs('waiting') > 0;
  return [changed ? `${count(outcome.applied, nouns[list])}${andBacklogs(backlogs('discarded'))} ${pastTense[action]}` : 'Nothing was changed', [
    error && notice(state === 'failed' ? 'bad' : 'warn', sentence(error)),
    outcome.applied > 0 && sends && h('p', null, 'Delivery follows in turn. A record’s page shows how it went.'),
    outcome.waiting > 0 && notice('info', `${number(outcome.waiting)} more are stored in Kafka, and will be ${pastTense[action]} as soon as an instance can.`),
    outcome.unsent > 0 && h('p', null, `${number(outcome.unsent)} were not reached, and are as they were.`),
    backlogDiscards(outcome, 'Not reached: '),
    notes(outcome),
  ]];
}
