// JSON is laid out token by token and never rebuilt from parsed values,
// which would round large numbers, reorder keys and drop repeated ones.

import { h } from './dom.js';

const token = /"[^"\\]*(?:\\.[^"\\]*)*"|[{[]\s*[}\]]|[{}[\],:]|[^\s{}[\],:"]+/g;
const maxDepth = 40; // deeper levels are not indented further, or a small value could fill the memory
const maxColoured = 100_000;

/** Returns why text is not JSON, or nothing. */
export function jsonProblem(text) {
  try {
    JSON.parse(text);
    return '';
  } catch (error) {
    return error.message;
  }
}

/** Indents valid JSON, and changes nothing but the space between its tokens. */
export function formatJSON(text) {
  let depth = 0;
  const line = () => '\n' + '  '.repeat(Math.min(depth, maxDepth));
  return Array.from(text.matchAll(token), ([t]) => {
    if (t === '{' || t === '[') {
      depth++;
      return t + line();
    }
    if (t === '}' || t === ']') {
      depth--;
      return line() + t;
    }
    if (t === ',') return t + line();
    if (t === ':') return ': ';
    return '{['.includes(t[0]) ? t[0] + t.at(-1) : t;
  }).join('');
}

/** Turns \u escapes into their characters, for reading. Those that JSON needs, or that are half of a character, stay. */
export const unescapeJSON = (text) => text.replace(/\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|\\u[\da-f]{4}|\\./gi, (escape) => {
  if (!/^\\u[\da-fA-F]{4}(\\u|$)/.test(escape)) return escape;
  const character = JSON.parse(`"${escape}"`);
  return JSON.stringify(character) === `"${character}"` ? character : escape;
});

export function colourJSON(formatted) {
  if (formatted.length > maxColoured) return formatted;
  const parts = [];
  let from = 0;
  for (const { 0: t, index } of formatted.matchAll(token)) {
    if ('{}[],:'.includes(t[0])) continue;
    const kind = formatted[index + t.length] === ':' ? 'name' : t[0] === '"' ? 'string' : 'literal';
    parts.push(formatted.slice(from, index), h('span', { class: `json-${kind}` }, t));
    from = index + t.length;
  }
  return [parts, formatted.slice(from)];
}
