// The client of /api/v1. Its paths are relative, so that a proxy can serve the console below any prefix.

const tokenKey = 'reseek.token';
const requestTimeout = 15_000; // the server gives up on Kafka sooner, so only a server that is frozen or cut off takes this long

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

export const isAbortError = (error) => error.name === 'AbortError';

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
  const timeout = AbortSignal.timeout(requestTimeout);
  try {
    const ended = signal ? AbortSignal.any([signal, timeout]) : timeout;
    response = await fetch(`api/v1${path}`, { method, headers, signal: ended, keepalive, body: body && JSON.stringify(body) });
    answer = await response.json();
  } catch (error) {
    signal?.throwIfAborted();
    if (!response || timeout.aborted) throw new ApiError(0, 'The server does not answer. It may be restarting, or the network may be down.');
    throw new ApiError(response.status, `The answer, with status ${response.status}, is not from reseek. A proxy may be in the way.`);
  }
  if (response.status === 401 && session.connectors) {
    dispatchEvent(new Event('signedout'));
    // Signing out has ended the caller's view, which must not draw this error without a session.
    signal?.throwIfAborted();
  }
  if (!response.ok) throw new ApiError(response.status, answer.message);
  return answer;
}

export const post = (path, body, options) => call('POST', path, { ...options, body });

/** Makes a GET request, and repeats it while the instance is busy or still reading Kafka. onReading gets the progress of that reading. */
export async function get(path, signal, onReading) {
  for (let refusals = 0; ; ) {
    try {
      const answer = await call('GET', path, { signal });
      if (!answer.reading) return answer;
      onReading?.(answer.reading);
    } catch (error) {
      if (error.status !== 429 || refusals === 5) throw error;
      refusals++;
      await sleep(1000, signal);
    }
  }
}

export const connectorPath = (name) => `/connectors/${encodeURIComponent(name)}`;

export const isWorking = (job) => ['queued', 'counting', 'applying'].includes(job.state);

/** Follows a job until it has ended or waits to be confirmed, and returns it. */
export async function followJob(job, signal, onProgress) {
  const restartTimeout = 4000;
  for (let lastAnswerAt = Date.now(); isWorking(job); ) {
    onProgress(job);
    await sleep(300, signal);
    try {
      job = await get(`/jobs/${job.id}`, signal);
      lastAnswerAt = Date.now();
    } catch (error) {
      if (error.status !== 0 || Date.now() - lastAnswerAt > restartTimeout) throw error;
    }
  }
  return job;
}

/** Cancels a job that nobody will look at again. Should this fail, the server ends it by itself. */
export const cancelJob = (job) => post(`/jobs/${job.id}/cancel`, null, { keepalive: true }).catch(() => {});

/** Calls step every ms until the signal is aborted. It skips the calls while the tab is hidden. */
export async function repeat(ms, signal, step) {
  for (let first = true; ; first = false) {
    if (first || !document.hidden) await step();
    await sleep(ms, signal);
  }
}
