// A view's one line for "busy", "done" and "error".

export class Status {
  #view;
  #line;
  #running;

  constructor(view) {
    this.#view = view;
    this.#line = view.querySelector(".status");
  }

  show(state = "", text = "") {
    this.#line.dataset.state = state;
    this.#line.textContent = text;
    this.#view.ariaBusy = String(state === "busy");
  }

  fail(error) {
    this.show("error", error.message);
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
