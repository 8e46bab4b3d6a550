// A small bar chart of what happened in each step of the last minutes.

import { h } from './dom.js';
import { formatDuration, number } from './words.js';

const minSteps = 24;
const height = 100;

const rate = (n) => n.toLocaleString('en', { maximumFractionDigits: n < 10 ? 1 : 0 });

export function chart(title, tone, counts, stepSeconds) {
  const steps = Math.max(counts.length, minSteps);
  const peak = Math.max(0, ...counts);
  const total = counts.reduce((sum, n) => sum + n, 0);
  const period = formatDuration(steps * stepSeconds * 1000);
  const bars = counts.map((n, i) => {
    const tall = n > 0 ? Math.max((n / peak) * height, 3) : 0;
    return h('rect', { x: steps - counts.length + i + 0.1, y: height - tall, width: 0.8, height: tall },
      h('title', null, `${number(n)} in ${stepSeconds} s, ${formatDuration((counts.length - i) * stepSeconds * 1000)} ago`));
  });
  return h('figure', { class: `chart ${tone}` },
    h('figcaption', null, h('span', null, title), h('span', null, h('strong', null, rate((counts.at(-1) ?? 0) / stepSeconds)), ' a second')),
    h('svg', { viewBox: `0 0 ${steps} ${height}`, preserveAspectRatio: 'none', role: 'img', 'aria-label': `${title}: ${number(total)} in the last ${period}` }, bars),
    h('div', { class: 'axis' },
      h('span', null, `${period} ago`),
      h('span', null, total > 0 ? `${number(total)} in all, peak ${rate(peak / stepSeconds)}/s` : 'none'),
      h('span', null, 'now')));
}
