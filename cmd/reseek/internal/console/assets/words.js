// Numbers, times and states, in plain words.

import { h } from './dom.js';

export const number = (n) => n.toLocaleString('en');

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Makes a sentence of the server's text, unless that starts with the name of a setting or a record. */
export const sentence = (text) => (/^\S*[._/]\w/.test(text) ? text : capitalize(text)) + (/[.?!]$/.test(text) ? '' : '.');

/** A request that got no answer may still have taken effect. */
export const changeFailure = (change, error) =>
  (error.status === 0 ? `The request to ${change} may or may not have taken effect. ${error.message}` : `Cannot ${change}: ${error.message}`);

export function formatDuration(ms) {
  const s = Math.max(Math.round(ms / 1000), 0);
  if (s < 60) return `${s} s`;
  if (s < 3600) return `${Math.floor(s / 60)} min`;
  if (s < 48 * 3600) return `${Math.floor(s / 3600)} h`;
  return `${number(Math.floor(s / 86400))} days`;
}

function relative(date) {
  const ahead = date - Date.now();
  if (Math.abs(ahead) < 2000) return 'just now';
  return ahead > 0 ? `in ${formatDuration(ahead)}` : `${formatDuration(-ahead)} ago`;
}

export function when(time) {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return String(time);
  return h('time', { datetime: date.toISOString(), title: date.toISOString() }, relative(date));
}

export function refreshTimes() {
  for (const time of document.querySelectorAll('time')) time.firstChild.data = relative(new Date(time.dateTime));
}

export const size = (bytes) => (bytes < 10240 ? count(bytes, 'byte') : `${number(Math.round(bytes / 1024))} KiB`);

export const nouns = { references: 'reference', dead_letters: 'dead letter' };

export const reasons = {
  rejected: 'The target refused it for good.',
  exhausted: 'Its attempts ran out.',
  expired: 'It was too old to deliver.',
  invalid: 'It could not be decoded or mapped.',
  lost: 'Kafka removed it before it could be saved.',
};

const tones = {
  good: ['running', 'redriven'],
  warn: ['retrying', 'paused', 'at_cap', 'blocked', 'exhausted', 'expired', 'failing', 'throttled', 'slow'],
  bad: ['target_down', 'failed', 'stopped', 'dead_lettered', 'rejected', 'invalid', 'lost', 'unreadable', 'down', 'host_down', 'unknown'],
  info: ['held', 'queued'],
};

const labels = { at_cap: 'At its cap', dead_lettered: 'Dead-lettered', queued: 'Redrive queued', finished_or_expired: 'Finished, or its dead letter expired' };

/** A record is not called finished if it may have been a dead letter that Kafka has removed. */
export const standingOf = (record) => (record.dead_letter_may_be_gone ? 'finished_or_expired' : record.standing);

export const toneOf = (state) => Object.keys(tones).find((tone) => tones[tone].includes(state)) ?? 'plain';

export const label = (state) => labels[state] ?? capitalize(state.replaceAll('_', ' '));
