// The client of /api/v1. Its paths are relative, so that a proxy can serve the console below any prefix.

const tokenKey = 'reseek.token';

/** The token lasts as long as the tab, and is sent only in a header, which no other site can add. */
export const token = {
  get: () => sessionStorage.getItem(tokenKey),
  set: (value) => sessionStorage.setItem(tokenKey, value),
  clear: () => sessionStorage.removeItem(tokenKey),
};

/** What the caller may do, as /session tells it. */
export const session = {};

export const settingsOf = (name) => session.connectors.find((c) => c.name === name);

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status; // 0 if there was no answer
  }
}

export const aborted = (error) => error.name === 'AbortError';

export function sleep(ms, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const stop = () => reject(signal.reason);
    signal?.addEventListener('abort', stop, { once: true });
    setTimeout(() => {
      signal?.removeEventListener('abort', stop);
      resolve();
    }, ms);
  });
}

async function call(method, path, { body, signal, keepalive } = {}) {
  const headers = {};
  if (token.get()) headers.Authorization = `Bearer ${token.get()}`;
  if (body) headers['Content-Type'] = 'application/json';
  let response, answer;
  try {
    response = await fetch(`api/v1${path}`, { method, headers, signal, keepalive, body: body && JSON.stringify(body) });
    answer = await response.json();
  } catch (error) {
    if (aborted(error)) throw error;
    if (!response) throw new ApiError(0, 'The server does not answer. It may be restarting, or the network may be down.');
    throw new ApiError(response.status, `The answer, with status ${response.status}, is not from reseek. A proxy may be in the way.`);
  }
  if (response.status === 401 && session.connectors) dispatchEvent(new Event('signedout'));
  if (!response.ok) throw new ApiError(response.status, answer.message);
  return answer;
}

export const post = (path, body, options) => call('POST', path, { ...options, body });

/** Reads, and asks again while the instance is busy or catching up, which it tells onReading. */
export async function get(path, signal, onReading) {
  for (let refusals = 0; ; ) {
    try {
      const answer = await call('GET', path, { signal });
      if (!answer.reading) return answer;
      onReading?.(answer.reading);
    } catch (error) {
      if (error.status !== 429 || ++refusals > 5) throw error;
      await sleep(1000, signal);
    }
  }
}

export const connectorPath = (name) => `/connectors/${encodeURIComponent(name)}`;

export const working = (job) => ['queued', 'counting', 'applying'].includes(job.state);

/** Follows a job until it has ended or waits to be confirmed, and returns it. */
export async function follow(job, signal, onProgress) {
  for (let misses = 0; working(job); ) {
    onProgress(job);
    await sleep(300, signal);
    try {
      job = await get(`/jobs/${job.id}`, signal);
      misses = 0;
    } catch (error) {
      if (error.status !== 0 || ++misses > 10) throw error;
    }
  }
  return job;
}

/** Cancels a job that nobody will look at again. Should this fail, the server ends it by itself. */
export const abandon = (job) => post(`/jobs/${job.id}/cancel`, null, { keepalive: true }).catch(() => {});

/** Calls step until the signal ends it, and rests while the tab is hidden. */
export async function repeat(ms, signal, step) {
  for (let first = true; ; first = false) {
    if (first || !document.hidden) await step();
    await sleep(ms, signal);
  }
}
