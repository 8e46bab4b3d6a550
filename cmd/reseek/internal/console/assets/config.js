// Which instances do not run what their config files say.

import { h } from './dom.js';
import { notice } from './parts.js';
import { when } from './words.js';

/** own is this instance's state, which is known without Kafka. The other instances' states come with each connector. */
export function configNotices(own, connectors) {
  const others = new Map(connectors.flatMap((c) => c.all_instances?.stale_configs ?? []).map((s) => [s.instance, s]));
  others.delete(own?.instance);
  const stale = [...others.values()].map((s) => ({ ...s, name: `Instance ${s.instance}` }));
  if (own) stale.unshift({ name: 'This instance', error: own.error, since: own.refused_since, needs_restart: own.needs_restart?.join(', ') });
  const notices = stale.flatMap(noticesOf).filter(Boolean);
  return notices.length > 0 && h('div', { id: 'config', class: 'stack' }, notices);
}

const noticesOf = (s) => [
  s.error && notice('bad', `${s.name} refused to reload its config `, when(s.since), ', and runs the last good one.', h('pre', { tabindex: 0 }, s.error)),
  s.needs_restart && notice('warn', `${s.name} needs a restart to apply ${s.needs_restart}.`),
];
