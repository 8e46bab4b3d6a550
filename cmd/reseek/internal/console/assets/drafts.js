// Edits that have not been sent. They last as long as the tab, through Back, a reload and a new sign-in.

const prefix = 'reseek.draft.';
// A value can be too large for the browser's storage. Its draft is then only here, and a reload loses it.
const inMemory = new Map();

const keyOf = (connector, id) => `${prefix}${connector}/${id}`;

/** Returns the text, and the version of the record that it was typed for. */
export const draftOf = (connector, id) => inMemory.get(keyOf(connector, id)) ?? JSON.parse(sessionStorage.getItem(keyOf(connector, id)));

export function keepDraft(connector, id, draft) {
  inMemory.set(keyOf(connector, id), draft);
  try {
    sessionStorage.setItem(keyOf(connector, id), JSON.stringify(draft));
  } catch {
    sessionStorage.removeItem(keyOf(connector, id));
  }
}

export function dropDraft(connector, id) {
  inMemory.delete(keyOf(connector, id));
  sessionStorage.removeItem(keyOf(connector, id));
}

const storedKeys = () => Object.keys(sessionStorage).filter((key) => key.startsWith(prefix));

export const hasDrafts = () => inMemory.size > 0 || storedKeys().length > 0;

export function dropAllDrafts() {
  inMemory.clear();
  for (const key of storedKeys()) sessionStorage.removeItem(key);
}

// Closing the tab would lose the drafts. A page cannot tell that from a reload, so it asks on both.
addEventListener('beforeunload', (event) => {
  if (hasDrafts()) event.preventDefault();
});
