// The API's Data: text if the bytes are UTF-8, and otherwise base64.

export function bytesOf(data) {
  if (data.text !== undefined) return new TextEncoder().encode(data.text);
  return Uint8Array.from(atob(data.base64), (c) => c.charCodeAt(0));
}

/** Replaces what is not UTF-8, so the result is only for reading. */
export const textOf = (data) => data.text ?? new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytesOf(data));

export const hex = (bytes, gap = '') => Array.from(bytes, (b) => b.toString(16).padStart(2, '0')).join(gap);

export function hexDump(bytes, width) {
  const lines = [];
  for (let at = 0; at < bytes.length; at += width) {
    const row = bytes.subarray(at, at + width);
    const letters = Array.from(row, (b) => (b >= 32 && b < 127 ? String.fromCharCode(b) : '·')).join('');
    lines.push(`${at.toString(16).padStart(5, '0')}  ${hex(row, ' ').padEnd(3 * width)} ${letters}`);
  }
  return lines.join('\n');
}
