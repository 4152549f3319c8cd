// A view's one line for "busy", "done" and "error".

import { isPassing } from "./api.js";

export class Status {
  #view;
  #line;
  #running;
  #error;

  constructor(view) {
    this.#view = view;
    this.#line = view.querySelector(".status");
  }

  get isBusy() {
    return this.#line.dataset.state === "busy";
  }

  show(state = "", text = "") {
    this.#error = null;
    this.#line.dataset.state = state;
    this.#line.textContent = text;
    this.#view.ariaBusy = String(state === "busy");
    if (state === "error") this.#line.scrollIntoView({ block: "nearest" });
  }

  fail(error) {
    this.show("error", error.message);
    this.#error = error;
  }

  /** Clears what earlier work left. */
  settle() {
    if (!this.isBusy) this.show();
  }

  /** Clears an error that came from not reaching the service. */
  recover() {
    if (this.#error && isPassing(this.#error)) this.show();
  }

  cancel() {
    this.#running?.abort();
    this.show();
  }

  /** Runs `work(signal)` in place of any earlier work, whose late answer must not win. It may return a message. */
  async during(text, work) {
    this.cancel();
    const { signal } = (this.#running = new AbortController());
    this.show("busy", text);
    try {
      const message = await work(signal);
      if (!signal.aborted) this.show(message ? "done" : "", message);
    } catch (error) {
      if (!signal.aborted) this.fail(error);
    }
  }
}
