// One person's files, each of which is read by the server as soon as it is given.

import { unready } from "../api.js";

const MAX_FILES = 64;
const MAX_BYTES = 128 << 20;

/** A capture has a file's name and bytes, a position, and then its prints and notes or an error. */
export class Captures extends EventTarget {
  list = [];
  reading = {}; // ppi, width and height, for files that do not tell

  constructor(api) {
    super();
    this.api = api;
  }

  /** Files for one position replace the earlier ones there. */
  add(files, position = 0) {
    if (!files.length) return;
    this.dispatchEvent(new Event("adding"));
    if (position) this.list = this.list.filter((capture) => capture.position !== position);
    for (const file of files.slice(0, MAX_FILES + 1 - this.list.length)) {
      const capture = { name: file.name, position };
      this.list.push(capture);
      // Copied now: a scanner may save the next finger under the same name.
      capture.bytes = bytesOf(file, this.list.length);
      this.read(capture);
    }
  }

  remove(capture) {
    this.list = this.list.filter((other) => other !== capture);
    this.#changed();
  }

  clear() {
    this.list = [];
    this.#changed();
  }

  move(capture, position) {
    capture.position = position;
    this.read(capture);
  }

  readAs(reading) {
    this.reading = reading;
    for (const capture of this.list) this.read(capture);
  }

  /** A form of all the files and these fields, once each file has been read. */
  async form(fields) {
    for (const capture of this.list.filter(isUnanswered)) this.read(capture);
    while (this.list.some(isWaiting)) await Promise.all(this.list.map((capture) => capture.done));
    const failed = this.list.find((capture) => capture.error);
    if (failed && isUnanswered(failed)) throw failed.error;
    if (failed) throw unready(`remove or replace ${failed.name}, which could not be read`);
    return this.#formOf(this.list, fields);
  }

  async #formOf(captures, fields) {
    const form = new FormData();
    for (const { name, bytes, position } of captures) {
      form.append("file", new Blob([await bytes]), name);
      form.append("position", position);
    }
    for (const [name, value] of Object.entries({ ...this.reading, ...fields })) {
      if (value) form.append(name, value);
    }
    return form;
  }

  read(capture) {
    Object.assign(capture, { prints: null, notes: [], error: null });
    const done = this.#formOf([capture], { images: true })
      .then((form) => this.api.post("/extract", form))
      .catch((error) => ({ error }))
      .then((outcome) => {
        if (capture.done !== done) return; // it is being read again
        Object.assign(capture, outcome);
        this.dispatchEvent(new Event("read"));
      });
    capture.done = done;
    this.#changed();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }

  /** Call `draw` now, and whenever there is something new to show. */
  watch(draw) {
    for (const type of ["change", "read"]) this.addEventListener(type, draw);
    draw();
  }
}

export function isWaiting(capture) {
  return !capture.prints && !capture.error;
}

/** Whether its reading failed through no fault of the file. */
export function isUnanswered({ error }) {
  return (
    Boolean(error) &&
    !["Unready", "BadInput", "UnusablePrint", "LimitExceeded"].includes(error.type)
  );
}

async function bytesOf(file, number) {
  const refuse = (error) => Promise.reject(unready(error));
  if (number > MAX_FILES)
    return refuse(`one person may have ${MAX_FILES} files; the rest are left out`);
  if (file.size > MAX_BYTES) return refuse(`a file may take ${MAX_BYTES >> 20} MiB`);
  return file
    .arrayBuffer()
    .catch(() => refuse("this is a folder, or a file that cannot be opened"));
}
