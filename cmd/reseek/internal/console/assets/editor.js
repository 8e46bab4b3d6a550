// Gives a record a new value, with a JSON check and a diff.

import { startAction } from './action.js';
import { settingsOf } from './api.js';
import { diff } from './diff.js';
import { h, hasInvisible, mount, show } from './dom.js';
import { draftOf, dropDraft, keepDraft } from './drafts.js';
import { formatJSON, jsonProblem, unescapeJSON } from './json.js';
import { button, dialog, notice, toast } from './parts.js';

/** Returns why a value would not come through a text box unharmed, or nothing. */
export function whyNotEditable(connector, payload) {
  const value = payload?.decoded_value ?? payload?.value;
  const instead = 'The command line can replace it from a file, with --value-file.';
  if (!settingsOf(connector).copies) return 'It cannot be edited, since storage.copies is false and a new value is stored as a copy.';
  if (payload?.decode_error && value?.text?.startsWith('\0')) return `The value could not be decoded. ${instead}`;
  if (value?.truncated) return `The value is too large to edit here. ${instead}`;
  if (value?.base64 !== undefined) return `The value is not UTF-8 text, so editing it here would damage it. ${instead}`;
  if (value?.text.includes('\r') && /\r(?!\n)|(?<!\r)\n/.test(value.text)) return `The value mixes line endings, which editing it here would change. ${instead}`;
  return '';
}

/** Resolves once the dialog has closed. The text is kept as a draft until it is sent, or Cancel is pressed. */
export function edit(connector, { id, payload }, { list, version }) {
  const stored = (payload?.decoded_value ?? payload?.value)?.text ?? '';
  // A text box knows only line feeds.
  const ending = stored.includes('\r\n') ? '\r\n' : '\n';
  const before = stored.replaceAll('\r\n', '\n');
  const wasJSON = !jsonProblem(before);
  const verb = list === 'references' ? 'retry' : 'redrive';
  const draft = draftOf(connector, id);

  const box = dialog(`Edit ${id}`, 'editor');
  const text = h('textarea', { id: 'value', spellcheck: 'false', autocapitalize: 'off', autocomplete: 'off', 'aria-describedby': 'check' });
  const check = h('div', { id: 'check', class: 'stack tight', 'aria-live': 'polite' });
  const changes = h('div', { class: 'diff mono', tabindex: 0, role: 'group', 'aria-label': 'Changes' });
  const format = button('Format JSON', () => {
    text.value = formatJSON(text.value);
    review();
  }, { id: 'format', class: 'small' });
  const send = button(`Save and ${verb}`, submit, { id: 'send', class: 'primary' });
  const finish = () => {
    dropDraft(connector, id);
    box.close();
  };
  const cancel = button('Cancel', finish);

  function review() {
    const after = text.value;
    if (after === before) dropDraft(connector, id);
    else keepDraft(connector, id, { text: after, version: draft?.version ?? version });
    const problem = jsonProblem(after);
    const broken = wasJSON && problem;
    // Both sides are formatted, so that one changed field of a long line stands out.
    const [a, b] = wasJSON && !problem ? readableSides(formatJSON(before), formatJSON(after)) : [before, after];
    show(changes, a === b ? h('p', { class: 'gap' }, after === before ? 'Nothing has changed yet.' : 'Only the spacing has changed.') : diff(a, b));
    show(check,
      draft && (draft.version === version ? notice('info', 'This is your unsent edit.')
        : notice('warn', 'This is your unsent edit, but the record has changed since you began it. The changes are shown against its present value.')),
      problem ? notice(broken ? 'bad' : 'plain', broken ? `No longer valid JSON: ${problem}` : 'Not JSON. It is sent as it is.') : notice('good', 'Valid JSON.'),
      hasInvisible(after) && notice('warn', 'It has control or invisible characters, which the box above does not show.'),
      !after.isWellFormed() && notice('bad', 'It has half of a character, which cannot be sent. Type that again.'));
    show(send, broken ? `${verb === 'retry' ? 'Retry' : 'Redrive'} with invalid JSON` : `Save and ${verb}`);
    send.className = broken ? 'danger' : 'primary';
    send.disabled = after === before || !after.isWellFormed();
    format.disabled = Boolean(problem);
  }

  async function submit() {
    const request = { list, records: [{ id, version }], value: { text: text.value.replaceAll('\n', ending) } };
    Object.assign(request, verb === 'retry' ? { action: 'edit', retry: true } : { action: 'redrive' });
    const job = await startAction(connector, request, { reviewed: true });
    if (job?.outcome?.applied > 0 || job?.outcome?.waiting > 0) finish();
    else if (job?.state === 'applying') box.close(); // it may yet fail, so the draft stays
  }

  mount(box,
    h('div', null, h('h2', null, 'Edit ', h('span', { class: 'mono' }, id)),
      h('p', { class: 'muted' }, payload ? 'The new value is sent with the same key and headers. The source topic is not changed.'
        : 'Kafka no longer has this record, so the value is sent without its key and headers.',
        settingsOf(connector).mapped && ' It goes through the connector’s mapping first.')),
    h('div', { class: 'sides' },
      h('div', null, h('div', { class: 'row spread' }, h('label', { for: 'value' }, 'New value'), format), text),
      h('div', null, h('div', { class: 'row' }, h('h3', null, 'What changes')), changes)),
    check,
    h('footer', null, cancel, send));
  text.value = draft?.text ?? before;
  text.oninput = review;
  review();
  text.focus();
  text.setSelectionRange(0, 0);
  text.scrollTop = 0;
  // A stray Escape does not close an edit.
  box.addEventListener('cancel', (event) => {
    if (text.value === before) return;
    event.preventDefault();
    cancel.focus();
  });
  return new Promise((resolve) => box.addEventListener('close', () => {
    if (draftOf(connector, id)) toast(`Your unsent edit is kept on the page of ${id}.`);
    resolve();
  }));
}

/** Shows escapes as characters, unless that would hide the only change. */
function readableSides(...sides) {
  const [a, b] = sides.map(unescapeJSON);
  return a === b ? sides : [a, b];
}
