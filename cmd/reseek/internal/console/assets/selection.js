// The rows that are selected in a list. They stay selected while the person turns its pages or looks at a record.

import { h } from './dom.js';

export const maxSelected = 1000; // what the API takes in one action

let current = {};

export const isSelectable = (item) => !['redriven', 'discarded', 'queued'].includes(item.state);

// One record can have several dead letters.
const keyOf = ({ id, version }) => `${id} ${version}`;

/** Returns the selection of the list with this name. items are the rows on view. Going to another list clears the selection. */
export function selectionOf(name, items, onChange) {
  if (current.name !== name) current = { name, records: new Map() };
  const { records } = current;
  const has = (item) => records.has(keyOf(item));

  function checkbox(label, rows) {
    const chosen = rows.filter(has).length;
    const onchange = (event) => {
      for (const item of rows) {
        if (!event.target.checked) records.delete(keyOf(item));
        else if (records.size < maxSelected) records.set(keyOf(item), { id: item.id, version: item.version });
      }
      onChange();
    };
    const box = h('input', { type: 'checkbox', 'aria-label': label, checked: chosen > 0 && chosen === rows.length, disabled: rows.length === 0, onchange });
    box.indeterminate = chosen > 0 && chosen < rows.length;
    return h('label', null, box);
  }

  return {
    has,
    size: () => records.size,
    records: () => [...records.values()],
    elsewhere: () => records.size - new Set(items.filter(has).map(keyOf)).size,
    clear: () => records.clear(),
    itemBox: (item) => checkbox(`Select ${item.id}`, [item].filter(isSelectable)),
    pageBox: () => checkbox('Select this page', items.filter(isSelectable)),
  };
}
