// Plays sound that the service sends: a long stretch in parts, each fetched while the one before it plays.

import * as api from "./api.js";
import { element, setSound, smallButton } from "./dom.js";

const PART_S = 60;

export class Player {
  #audio = element("audio");
  #status;
  #playing = null;
  #partStart = 0;

  constructor(view, status) {
    this.#status = status;
    view.append(this.#audio);
    // Another sound, or a change of view, pauses this one.
    this.#audio.onpause = () => this.#audio.paused && !this.#audio.ended && this.#playing?.isHeard && this.stop();
  }

  /** In the recording that is playing. */
  get time() {
    return this.#partStart + (this.#playing?.isHeard ? this.#audio.currentTime : 0);
  }

  stop() {
    const stopped = this.#playing;
    this.#playing = null;
    this.#audio.pause();
    stopped?.onStop?.();
  }

  /** A stretch of a timeline's recording. */
  playStretch(timeline, { start, end, channel }, onStop) {
    const part = (start_s) => () =>
      api.get(`timelines/${timeline}/audio`, { start_s, end_s: Math.min(start_s + PART_S, end), channel });
    const starts = Array.from({ length: Math.ceil((end - start - 0.01) / PART_S) }, (_, index) => start + index * PART_S);
    this.play(starts.map(part), onStop, start);
  }

  /** Each of `parts` fetches a blob. */
  async play(parts, onStop, start = 0) {
    this.stop();
    const own = (this.#playing = { onStop, isHeard: false });
    this.#partStart = start;
    try {
      for (let [index, next] = [0, parts[0]?.()]; next; index++) {
        const sound = await next;
        if (this.#playing !== own) return;
        (next = parts[index + 1]?.())?.catch(() => {}); // it fails again when its turn comes
        [own.isHeard, this.#partStart] = [false, start + index * PART_S];
        setSound(this.#audio, sound);
        await this.#audio.play();
        own.isHeard = true;
        await new Promise((resolve) => (this.#audio.onended = resolve));
        if (this.#playing !== own) return;
      }
    } catch (error) {
      if (this.#playing === own && error.name !== "AbortError") this.#status.fail(error);
    }
    if (this.#playing === own) this.stop();
  }

  /** Play, which turns into Stop. `start(onStop)` sets the sound going. */
  button(start, subject) {
    const show = (text) => Object.assign(button, { textContent: text, ariaLabel: `${text} ${subject}` });
    const button = smallButton("Play", (event) => {
      if (event.detail > 1) return; // a double click is one click
      if (button.textContent === "Stop") return this.stop();
      start(() => show("Play"));
      show("Stop");
    });
    return show("Play");
  }
}
