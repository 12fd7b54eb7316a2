// Calls to the gateway, with the user's key.

const KEY = "ridgeline-key";

/** The key lasts as long as its tab. It is no cookie, so no other site's request carries it. */
export const key = {
  get: () => sessionStorage.getItem(KEY),
  set: (value) => sessionStorage.setItem(KEY, value),
  forget: () => sessionStorage.removeItem(KEY),
};

/** The gateway's record of an error. */
export class Failure extends Error {
  constructor(record, requestId) {
    super(record.error);
    Object.assign(this, record, { requestId });
  }
}

/** What the user must put right before anything is sent. */
export function unready(error) {
  return new Failure({ type: "Unready", error });
}

/** The calls below one path. They are cancelled by `signal`. */
export class Api {
  constructor(path, signal, onKeyRefused = () => {}) {
    Object.assign(this, { path, signal, onKeyRefused });
  }

  /** The same calls, which another signal cancels too. */
  until(signal) {
    return new Api(this.path, AbortSignal.any([this.signal, signal]), this.onKeyRefused);
  }

  get(path, query = {}) {
    return this.#record("GET", withQuery(path, query));
  }

  delete(path, query) {
    return this.#record("DELETE", withQuery(path, query));
  }

  post(path, body) {
    return this.#record("POST", path, body);
  }

  patch(path, body) {
    return this.#record("PATCH", path, body);
  }

  /** Each record of a stream, as it arrives. */
  async *stream(path, body) {
    const response = await this.#send("POST", path, body);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (;;) {
      const { value, done } = await this.#reaching(reader.read());
      if (done) return;
      const lines = (unfinished + value).split("\n");
      unfinished = lines.pop();
      for (const record of lines.map((line) => JSON.parse(line))) {
        if (record.error) throw new Failure(record, response.headers.get("x-request-id"));
        yield record;
      }
    }
  }

  async #record(method, path, body) {
    return this.#reaching((await this.#send(method, path, body)).json());
  }

  async #send(method, path, body) {
    const headers = key.get() ? { authorization: `Bearer ${key.get()}` } : {};
    if (body && !(body instanceof FormData)) {
      headers["content-type"] = "application/json";
      body = JSON.stringify(body);
    }
    const request = { method, headers, body, signal: this.signal, cache: "no-store" };
    const response = await this.#reaching(fetch(this.path + path, request));
    if (response.ok) return response;
    const fromProxy = { type: "Unavailable", error: `status ${response.status}` };
    const record = await response.json().catch(() => fromProxy);
    const failure = new Failure(record, response.headers.get("x-request-id"));
    if (response.status === 401) this.onKeyRefused();
    throw failure;
  }

  async #reaching(step) {
    try {
      return await step;
    } catch (error) {
      if (this.signal?.aborted) throw error;
      throw new Failure({ type: "Offline", error: "check the connection, and try again" });
    }
  }
}

function withQuery(path, query) {
  const given = Object.entries(query).filter(([, value]) => value);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}
