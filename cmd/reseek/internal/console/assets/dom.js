// Every string reaches the page through this file, and only ever as text.

const svgTags = new Set(['svg', 'path', 'rect', 'line', 'title']);
const handlers = ['onclick', 'onchange', 'oninput', 'onsubmit'];

// In these places an invisible character is part of the spelling. Anywhere else it could make two keys look alike.
const joiningScripts = ['Arabic', 'Syriac', 'Nko', 'Mongolian', 'Devanagari', 'Bengali', 'Gurmukhi', 'Gujarati', 'Oriya', 'Tamil', 'Telugu', 'Kannada', 'Malayalam', 'Sinhala', 'Myanmar', 'Khmer'];
const partOfSpelling = [
  String.raw`(?<=[${joiningScripts.map((script) => String.raw`\p{Script=${script}}`).join('')}]\p{M}{0,3})[\u200c\u200d]`,
  String.raw`(?<=\p{Extended_Pictographic}[\p{Emoji_Modifier}\ufe0f]?)\u200d\p{Extended_Pictographic}`,
  String.raw`(?<=\u{1f3f4}[\u{e0061}-\u{e007a}]{0,5})[\u{e0061}-\u{e007a}]{0,5}\u{e007f}`, // a region's flag
];

// Characters that are invisible, or that reorder their neighbours. Tabs and line feeds are left alone.
const invisible = new RegExp(String.raw`(?=[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}])(?![\t\n]|${partOfSpelling.join('|')}).`, 'gsu');
const maxMarks = 2000;

const nameOf = (c) => `⟨U+${c.codePointAt(0).toString(16).toUpperCase().padStart(4, '0')}⟩`;

export const hasInvisible = (text) => text.search(invisible) >= 0;

/** Spells out the invisible characters as plain text, for places such as attributes that cannot hold elements. */
export const visible = (text) => text.replace(invisible, nameOf);

/** Spells out tabs and line feeds too, for a key or a header, where they would pass for spaces. */
export const oneLine = (text) => text.replace(/[\t\n]/g, nameOf);

function appendText(parent, text) {
  let from = 0;
  let marks = 0;
  for (const match of text.matchAll(invisible)) {
    marks++;
    if (marks > maxMarks) break;
    parent.append(text.slice(from, match.index), h('span', { class: 'unseen' }, nameOf(match[0])));
    from = match.index + match[0].length;
  }
  parent.append(visible(text.slice(from)));
}

/** Makes an element. Attributes and children that are false, null or undefined are left out. */
export function h(tag, attributes, ...children) {
  const element = svgTags.has(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (handlers.includes(name)) element[name] = value;
    else if (value === true) element.setAttribute(name, '');
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) element.append(child);
    else if (child !== false && child != null && child !== '') appendText(element, String(child));
  }
  return element;
}

/** Gives parent these children. It keeps the elements that are alike, so that focus, scrolling and selection survive. */
export function show(parent, ...children) {
  reconcile(parent, h('div', null, children));
}

/** Gives parent exactly these nodes. Use it in place of show when the caller keeps using the elements. */
export function mount(parent, ...children) {
  parent.replaceChildren(...h('div', null, children).childNodes);
}

function reconcile(parent, model) {
  const present = [...parent.childNodes];
  const wanted = [...model.childNodes];
  wanted.forEach((node, i) => {
    const old = present[i];
    if (!old) parent.append(node);
    // Comparing IDs keeps one button from turning into another just as somebody clicks it.
    else if (old.nodeName !== node.nodeName || old.id !== node.id) old.replaceWith(node);
    else if (node instanceof Element) updateElement(old, node);
    else if (old.data !== node.data) old.data = node.data;
  });
  for (const old of present.slice(wanted.length)) old.remove();
}

function updateElement(old, node) {
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name of handlers) old[name] = node[name];
  if (node.type === 'checkbox') Object.assign(old, { checked: node.checked, indeterminate: node.indeterminate });
  reconcile(old, node);
}
