// What an edit changes, line by line.

import { h } from './dom.js';
import { count } from './words.js';

const maxCells = 1_000_000; // beyond this, the lines between the first change and the last all count as changed
const maxShown = 1000;
const context = 2;

/** Returns how many items a and b share at their start, and how many more at their end. */
function sharedEnds(a, b) {
  const most = Math.min(a.length, b.length);
  let head = 0;
  let tail = 0;
  while (head < most && a[head] === b[head]) head++;
  while (tail < most - head && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return [head, tail];
}

const withSign = (sign, lines) => lines.map((text) => ({ sign, text }));

/** Keeps the longest subsequence of lines that a and b share. */
function align(a, b) {
  if (a.length * b.length > maxCells) return withSign('-', a).concat(withSign('+', b));
  const shared = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      shared[i][j] = a[i] === b[j] ? shared[i + 1][j + 1] + 1 : Math.max(shared[i + 1][j], shared[i][j + 1]);
    }
  }
  const lines = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) {
      lines.push({ sign: ' ', text: a[i] });
      i++;
      j++;
    } else if (j === b.length || (i < a.length && shared[i + 1][j] >= shared[i][j + 1])) {
      lines.push({ sign: '-', text: a[i] });
      i++;
    } else {
      lines.push({ sign: '+', text: b[j] });
      j++;
    }
  }
  return lines;
}

/** Splits text, but not a letter from its marks or joiner, nor an emoji into its parts. */
const lettersOf = (text) => text.match(/.(?:[\p{M}\p{Emoji_Modifier}\u200c\u{e0061}-\u{e007f}]|\u200d.?)*/gsu) ?? [];

/** Marks the part of text that differs from other, which is the same line on the other side of the change. */
function markDifference(text, other) {
  const letters = lettersOf(text);
  const [head, tail] = sharedEnds(letters, lettersOf(other));
  const part = (from, to) => letters.slice(from, to).join('');
  return [part(0, head), h('mark', null, part(head, letters.length - tail)), part(letters.length - tail)];
}

export function diff(before, after) {
  const [a, b] = [before.split('\n'), after.split('\n')];
  const [head, tail] = sharedEnds(a, b);
  const lines = withSign(' ', a.slice(0, head)).concat(
    align(a.slice(head, a.length - tail), b.slice(head, b.length - tail)), withSign(' ', a.slice(a.length - tail)));
  const rows = [];
  let skipped = 0;
  const addGap = () => {
    if (skipped > 0) rows.push(h('div', { class: 'gap' }, count(skipped, 'more line')));
  };
  lines.forEach(({ sign, text }, i) => {
    if (rows.length >= maxShown || lines.slice(Math.max(i - context, 0), i + context + 1).every((line) => line.sign === ' ')) {
      skipped++;
      return;
    }
    addGap();
    skipped = 0;
    const other = lines[sign === '-' ? i + 1 : i - 1];
    const paired = sign !== ' ' && other && other.sign !== ' ' && other.sign !== sign;
    rows.push(h({ '-': 'del', '+': 'ins', ' ': 'div' }[sign], null, paired ? markDifference(text, other.text) : text || ' '));
  });
  addGap();
  return rows;
}
