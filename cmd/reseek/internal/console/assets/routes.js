// A view's whole state is in the URL's fragment, so that it can be shared and is in no server's log.

const paths = { dead_letters: 'dead-letters', references: 'references' };

export const listPath = (list) => paths[list];

function link(path, terms = {}) {
  const query = new URLSearchParams(Object.entries(terms).filter(([, value]) => value)).toString();
  return `#/${path}${query && '?'}${query}`;
}

const viewLink = (connector, path, terms) => link(`${encodeURIComponent(connector)}/${path}`, terms);

export const searchLink = (terms) => link('search', terms);

export const listLink = (connector, list, terms) => viewLink(connector, paths[list], terms);

export const destinationsLink = (connector, terms) => viewLink(connector, 'destinations', terms);

export const idPath = (id) => id.split('/').map(encodeURIComponent).join('/');

export const recordLink = (connector, id) => `#/${encodeURIComponent(connector)}/records/${idPath(id)}`;

export const isID = (text) => /^[\w.-]+\/(0|[1-9]\d*)\/(0|[1-9]\d*)$/.test(text);

export function currentRoute() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  if (!path) return { view: 'overview' };
  let parts;
  try {
    parts = path.split('/').map(decodeURIComponent);
  } catch {
    return { view: 'missing' };
  }
  const [connector, kind, ...rest] = parts;
  const list = Object.keys(paths).find((name) => paths[name] === kind);
  const terms = Object.fromEntries(new URLSearchParams(query));
  if (path === 'search') return { view: 'search', terms };
  if (list) return { view: 'failures', connector, list, terms };
  if (kind === 'destinations') return { view: 'destinations', connector, terms };
  if (kind === 'records' && isID(rest.join('/'))) return { view: 'record', connector, id: rest.join('/') };
  return { view: 'missing' };
}

let lastList;

/** Remembers the list on view, with its filters and page, so that a record's page can link back to it. */
export const rememberList = (route) => (lastList = { ...route, link: location.hash });

export const rememberSearch = () => (lastList = { search: true, link: location.hash });

export const previousList = (connector) => (lastList?.search || lastList?.connector === connector ? lastList : undefined);

/** Draws the present view afresh. */
export const reload = () => dispatchEvent(new Event('hashchange'));

/** Goes to a link. The state stays with that entry of the browser's history. */
export function go(link, state = null) {
  if (link !== location.hash) history.pushState(state, '', link);
  reload();
}
