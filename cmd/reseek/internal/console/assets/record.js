// One record: where it stands and why, and what can be done about it.

import { startAction } from './action.js';
import { connectorPath, get, isAbortError, repeat, session } from './api.js';
import { describeBacklog, describeRecords, destinationName } from './backlogs.js';
import { bytesOf, hex } from './bytes.js';
import { h, show } from './dom.js';
import { draftOf, dropDraft } from './drafts.js';
import { edit, whyNotEditable } from './editor.js';
import { describeEnding, responsePanel } from './outcomes.js';
import { answerText, badge, button, changeButton, empty, failure, inline, notice, panel, progress, readableAnswer, skeleton, statusCode } from './parts.js';
import { headersPanel, valuePanel } from './payload.js';
import { destinationsLink, idPath, listLink, previousList, recordLink, searchLink } from './routes.js';
import { capitalize, count, label, number, reasons, sentence, standingOf, when } from './words.js';

export async function recordView(root, { connector, id }, signal) {
  document.title = `${id} · reseek`;
  let record, problem, reading, format, drawn;

  function draw() {
    const list = previousList(connector)?.list ?? (record?.reference || record?.backlog ? 'references' : 'dead_letters');
    const back = previousList(connector)?.link ?? listLink(connector, list);
    const choose = (name) => {
      format = name;
      draw();
    };
    show(root,
      h('nav', { class: 'crumbs', 'aria-label': 'Breadcrumb' },
        h('a', { href: back }, previousList(connector)?.search ? '← Search' : `← ${list === 'references' ? 'Open references' : 'Dead letters'} of ${connector}`)),
      h('div', { class: 'heading' },
        h('div', { class: 'row' }, h('h1', { class: 'mono' }, id), record && h('span', { id: 'standing' }, badge(standingOf(record)))),
        record && h('div', { class: 'row' }, buttons(connector, record, refresh))),
      h('div', null, draftPanel(connector, id, record, refresh)),
      record ? details(connector, record, problem, valuePanel(record, format, choose))
        : problem?.status === 404 ? empty('There is no such record', sentence(problem.message))
        : problem ? failure('This record cannot be shown', problem, refresh)
        : reading ? progress('Looking for it…', reading, () => (location.hash = back))
        : skeleton(6));
  }

  async function refresh() {
    try {
      const onReading = (latest) => {
        reading = latest;
        if (!record) draw();
      };
      record = await get(`${connectorPath(connector)}/records/${idPath(id)}`, signal, onReading);
      problem = null;
    } catch (error) {
      if (isAbortError(error)) throw error;
      problem = error;
    }
    // Laying out a large value is slow, so the page is drawn again only if something has changed.
    const latest = JSON.stringify([record, problem?.message, draftOutsideEditor(connector, id)]);
    if (latest !== drawn) draw();
    drawn = latest;
  }

  draw();
  let resumed = false;
  await repeat(2000, signal, async () => {
    await refresh();
    if (resumed || !record) return;
    resumed = true;
    if (draftOf(connector, id) && canEdit(connector, record) && !session.read_only) edit(connector, record, actionSubject(record)).then(refresh);
  });
}

const draftOutsideEditor = (connector, id) => !document.querySelector('dialog.editor') && draftOf(connector, id);

/** Shows an unsent edit. That includes its text, since the record may no longer be editable. */
function draftPanel(connector, id, record, refresh) {
  const draft = draftOutsideEditor(connector, id);
  if (!draft) return null;
  const drop = () => {
    dropDraft(connector, id);
    return refresh();
  };
  return h('section', { id: 'draft', class: 'panel' },
    h('header', null, h('h2', null, 'Your unsent edit'), h('div', { class: 'row' },
      record && canEdit(connector, record) && changeButton('Go on editing', () => edit(connector, record, actionSubject(record)).then(refresh), { id: 'resume-edit', class: 'small' }),
      button('Throw it away', drop, { id: 'drop-edit', class: 'small' }))),
    h('pre', { class: 'text', tabindex: 0 }, draft.text));
}

const unresolvedDeadLetter = (record) => record.dead_letters.findLast((letter) => letter.state === 'unresolved');

/** Returns the reference or dead letter that an action would be about. A lost range is acted on by its first ID. */
function actionSubject(record) {
  if (record.reference) return { ...record.reference, list: 'references' };
  return unresolvedDeadLetter(record) && { ...unresolvedDeadLetter(record), list: 'dead_letters' };
}

function canEdit(connector, record) {
  const subject = actionSubject(record);
  if (subject?.id !== record.id || subject.state === 'unreadable' || (subject.list === 'references' && !record.payload)) return false;
  return session.payloads && !whyNotEditable(connector, record.payload);
}

function buttons(connector, record, refresh) {
  const subject = actionSubject(record);
  if (subject?.id !== record.id) return null;
  const { list, id, version, state, reason } = subject;
  const actionButton = (action, className, text = capitalize(action)) =>
    changeButton(text, () => startAction(connector, { action, list, records: [{ id, version }] }).then(refresh), { id: action, class: className });
  const editor = (text) => canEdit(connector, record) &&
    changeButton(text, () => edit(connector, record, subject).then(refresh), { id: 'edit' });
  if (state === 'unreadable') return actionButton('discard');
  if (list === 'dead_letters') {
    return [reason !== 'lost' && actionButton('redrive', 'primary'), editor(record.payload ? 'Edit and redrive' : 'Redrive with a value'), actionButton('discard')];
  }
  return [actionButton('retry', 'primary', 'Retry now'), editor('Edit and retry'), state !== 'held' && actionButton('hold'), actionButton('discard')];
}

function describeStanding(connector, record) {
  const ref = record.reference;
  const link = (id) => h('a', { class: 'mono', href: recordLink(connector, id) }, id);
  const behind = ref?.behind && ['It waits behind ', link(ref.behind), ', to keep their order. Deal with that one first.'];
  const letter = unresolvedDeadLetter(record) ?? record.dead_letters.at(-1);
  if (record.backlog && record.uncertain) {
    return ['Where it stands is not known. It may wait in ', describeBacklog(record.backlog), '.',
      record.backlog.kind !== 'unreadable' && ' Kafka has removed it, so if it was in a backlog, a lost dead letter will name it.'];
  }
  if (record.backlog) return ['It waits in ', describeBacklog(record.backlog), '. It gets a reference when its turn comes.'];
  if (record.uncertain) {
    return ['Kafka removed the records of ', describeRecords(letter), ' from ', link(letter.id), ` to offset ${letter.last_offset} before they were sent.`,
      ' If this was not one of them, it is finished.'];
  }
  if (record.outcome && !(record.outcome.outcome === 'dead_letter' && letter)) return describeEnding(record);
  switch (record.standing) {
    case 'unread':
      return 'It has not been read yet, or is on its way to the target.';
    case 'retrying':
      return behind || ['It failed, and its next attempt is due ', when(ref.next), '.'];
    case 'waiting':
      return behind || 'It waits for its turn. If that takes long, the overview says whether the connector is sending.';
    case 'held':
      return [reasons[ref.reason], ' It is held until somebody retries or discards it. ', behind];
    case 'unreadable':
      return `Its reference cannot be read, so it can only be discarded: ${ref.problem}.`;
    case 'dead_lettered':
      if (letter.state === 'queued') return 'Its redrive is waiting for an instance.';
      return [reasons[letter.reason], ' It is not sent again unless it is redriven.',
        letter.last_offset && [' The same holds for every record from ', link(letter.id), ` to offset ${letter.last_offset}.`]];
    default:
      if (letter?.state === 'discarded') return 'Its dead letter was discarded. Nothing more will happen to it.';
      if (letter) return 'It was redriven and is no longer open: it was delivered, unless a rule or an operator dropped it.';
      if (record.dead_letter_may_be_gone) {
        return ['Nothing more will happen to it, but it may never have been delivered: Kafka has removed old dead letters, and one may have been its own.',
          ' Otherwise it was delivered, was dropped by a rule or an operator, or lies before where the connector began.'];
      }
      return 'Nothing more will happen to it. It was delivered, was dropped by a rule or an operator, or lies before where the connector began.';
  }
}

function details(connector, record, problem, value) {
  const subject = actionSubject(record);
  const cannotEdit = subject && session.payloads && !session.read_only && whyNotEditable(connector, record.payload);
  return h('div', { class: 'stack' },
    h('p', { class: 'lead' }, describeStanding(connector, record)),
    h('div', { class: 'stack tight' },
      problem && notice('bad', sentence(problem.message), ' What follows may be out of date.'),
      record.commands_waiting?.map((c) => notice('info', `${capitalize(c.action || 'a change')} by ${c.by}, `, when(c.at), ', is waiting for an instance.')),
      cannotEdit && notice('plain', cannotEdit)),
    h('div', { class: 'record' },
      h('div', { class: 'stack' }, h('div', null, answerPanel(subject) ?? responsePanel(record.outcome)), value),
      h('div', { class: 'stack' }, factsPanel(connector, record, subject), behindPanel(connector, record), headersPanel(record), historyPanel(record))));
}

function answerPanel(subject) {
  if (!subject?.status && !subject?.error) return null;
  return h('section', { class: 'panel' },
    h('header', null, h('h2', null, subject.status ? 'The target’s last answer' : 'What went wrong'), statusCode(subject.status)),
    subject.error ? h('pre', { id: 'answer', class: 'text' }, readableAnswer(subject.error))
      : h('p', { class: 'muted padded' }, session.payloads ? 'It had no text.' : 'Its text is hidden, since it may repeat the payload.'));
}

function factsPanel(connector, record, subject) {
  const key = record.payload?.key;
  const shownKey = inline(record.payload?.decoded_key ?? key);
  const sameKey = key && !key.truncated && key.text !== '' &&
    searchLink(key.text ? { q: key.text } : { key_hex: hex(bytesOf(key)) });
  const facts = [
    ['Key', record.payload && (sameKey ? h('a', { href: sameKey, title: 'Find the failures with this key' }, shownKey) : shownKey)],
    ['Destination', record.destination && h('a', { href: destinationsLink(connector, { destination: record.destination }) }, destinationName(record.destination))],
    ['Produced', record.timestamp !== undefined && when(record.timestamp)],
    ['Attempts', subject && number(subject.attempts)],
    ['Open since', subject?.since && when(subject.since)],
    ['Given up', subject?.written && when(subject.written)],
    ['Reopened', subject?.reopened && 'by an edit, a redrive or a replay'],
    ['Stored in', record.payload_in && h('span', { class: 'mono' }, record.payload_in)],
  ].filter(([, value]) => value);
  return facts.length > 0 && panel('Record', null, h('dl', null, facts.map(([name, value]) => [h('dt', null, name), h('dd', null, value)])));
}

function behindPanel(connector, { reference, behind_it: behind }) {
  if (behind.length === 0) return null;
  const more = reference.blocks - behind.length;
  return panel(`${count(reference.blocks, 'record')} waiting behind it`, { id: 'behind' },
    h('ol', { class: 'lines' },
      behind.map((ref) => h('li', { class: 'row spread' }, h('a', { class: 'mono', href: recordLink(connector, ref.id) }, ref.id), badge(ref.state))),
      more > 0 && h('li', { class: 'muted' }, `And ${number(more)} more.`)));
}

function historyPanel(record) {
  const earlier = record.dead_letters.filter((letter) => letter !== unresolvedDeadLetter(record)).reverse();
  return earlier.length > 0 && panel('Earlier dead letters', { id: 'history' }, h('ol', { class: 'lines' }, earlier.map((letter) =>
    h('li', { class: 'stack tight' },
      h('div', { class: 'row' }, badge(letter.reason), statusCode(letter.status), h('span', { class: 'muted' }, when(letter.written))),
      letter.error && answerText(letter.error),
      h('small', null, label(letter.state), letter.resolved_by && [` by ${letter.resolved_by}, `, when(letter.resolved_at)])))));
}
