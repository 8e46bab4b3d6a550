// The small parts that several views share.

import { session } from './api.js';
import { h, oneLine, show } from './dom.js';
import { bytesOf, hex } from './bytes.js';
import { unescapeJSON } from './json.js';
import { label, number, sentence, toneOf } from './words.js';

export const badge = (state) => h('span', { class: `badge ${toneOf(state)}` }, label(state));

export const statusCode = (status) => (status ? h('span', { class: 'code', title: `HTTP status ${status}` }, status) : null);

/** A target's answer is often JSON, but is stored cut short, so it cannot be parsed. */
export const readableAnswer = (text = '') => (text.includes('"') ? unescapeJSON(text) : text);

// The JSON members in which APIs put a message for people, the most telling first.
const messages = ['detail', 'error_description', 'message', 'reason', 'title', 'error'].map((name) => new RegExp(String.raw`"${name}":\s*"((?:[^"\\]|\\.)+)`, 'i'));
const visibleCharacters = 30;

/** Shows an answer where there is little room. JSON answers tend to begin alike, so a message that would be out of sight is put first. */
export function answerText(text, attributes) {
  const answer = readableAnswer(text);
  const message = messages.map((pattern) => answer.match(pattern)).find(Boolean);
  if (!(message?.index > visibleCharacters)) return h('bdi', attributes, answer);
  return h('span', attributes, h('bdi', null, message[1]), ' ', h('bdi', { class: 'muted' }, answer));
}

export const button = (text, onclick, attributes) => h('button', { type: 'button', onclick, ...attributes }, text);

/** A button for a change. With the read-only token it stays in reach of the keyboard, and says why it does nothing. */
export function changeButton(text, onclick, attributes) {
  if (!session.read_only) return button(text, onclick, attributes);
  const why = 'Your token is read-only, so you cannot change anything.';
  return button(text, () => toast(why), { ...attributes, 'aria-disabled': 'true', title: why });
}

export const notice = (tone, ...children) => h('div', { class: `notice ${tone}`, role: tone === 'bad' && 'alert' }, children);

export const empty = (title, text, ...actions) =>
  h('div', { class: 'empty' }, h('h3', null, title), h('p', null, text), h('div', { class: 'row' }, actions));

export const failure = (title, error, retry, remedy = 'Try again') =>
  h('div', { class: 'empty failed', role: 'alert' }, h('h3', null, title), h('p', null, sentence(error.message)), button(remedy, retry));

export const skeleton = (rows) =>
  h('div', { class: 'skeleton', role: 'status', 'aria-label': 'Loading' }, Array.from({ length: rows }, () => h('div')));

export function progress(text, { done, total } = {}, cancel) {
  return h('div', { class: 'progress' },
    h('div', null,
      h('p', null, text, total > 0 && h('span', { class: 'muted' }, ` ${number(done)} of ${number(total)}`)),
      h('progress', { 'aria-label': text, ...(total > 0 && { max: total, value: done }) })),
    cancel && button('Cancel', cancel, { class: 'small' }));
}

/** A key or a header's value. */
export function inline(data) {
  if (!data) return h('span', { class: 'muted' }, 'null');
  if (data.text === '') return h('span', { class: 'muted' }, 'empty');
  return h('bdi', { class: 'mono' }, data.text === undefined ? `0x${hex(bytesOf(data))}` : oneLine(data.text), data.truncated && '…');
}

export const panel = (title, attributes, ...children) =>
  h('section', { ...attributes, class: `panel ${attributes?.class ?? ''}` }, h('header', null, h('h2', null, title)), children);

let toastTimer;

export function toast(text) {
  const element = document.getElementById('toast');
  show(element, text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => show(element), 5000);
}

/** Opens a modal dialog, which leaves the page when it closes. */
export function dialog(name, className) {
  const element = h('dialog', { 'aria-label': name, class: className });
  element.addEventListener('close', () => element.remove());
  document.body.append(element);
  element.showModal();
  return element;
}
