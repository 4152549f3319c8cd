// A timeline's picture: the waveform over a lane for each voice, so that overlap shows. It zooms and scrolls.

import { element } from "../dom.js";
import { timeTicks, waveform } from "../pictures.js";
import { span } from "../words.js";

const CLOSEST_S = 10;
const MOST_ZOOM = 512;

export class Picture {
  #frame;
  #canvas = element("div.canvas");
  #playhead = element("div.playhead");
  #sound = element("div.waveform");
  #axis = element("div.axis", { ariaHidden: "true" });
  #buttons;
  #duration_s = 1;
  #zoom = 1;

  /** `onSeek(time)` hears of a click on the waveform, and `onScroll(time)` of the first time in view. */
  constructor(root, { onSeek, onScroll }) {
    this.#frame = root.querySelector(".picture");
    this.#frame.append(this.#canvas);
    this.#frame.onscroll = () => onScroll(this.#timeAt(this.#frame.getBoundingClientRect().left));
    this.#sound.onclick = ({ clientX }) => onSeek(this.#timeAt(clientX));
    this.#buttons = [root.querySelector(".zoom-out"), root.querySelector(".zoom-in")];
    this.#buttons.forEach((button, isIn) => (button.onclick = () => this.#zoomTo(this.#zoom * (isIn ? 2 : 0.5))));
  }

  reset(duration_s) {
    this.#duration_s = duration_s || 1;
    this.#sound.replaceChildren();
    this.#playhead.removeAttribute("style");
    this.#zoomTo(1);
  }

  showOutline(outline) {
    this.#sound.replaceChildren(waveform(outline));
  }

  /** For the pointer only: keyboards and screen readers get the same turns in the list. */
  showTurns(turns, colours, turnButton) {
    const lanes = new Map(
      [...colours].map(([speaker, colour]) => [
        speaker,
        element("div.lane", { "data-colour": colour }, element("span", { dir: "auto" }, speaker)),
      ]),
    );
    turns.forEach((turn, index) => {
      const button = turnButton(index, { tabIndex: -1, title: `${turn.speaker}, ${span(turn)}` });
      button.style.left = `${(100 * turn.start) / this.#duration_s}%`;
      button.style.width = `${(100 * (turn.end - turn.start)) / this.#duration_s}%`;
      lanes.get(turn.speaker).append(button);
    });
    const drawn = element("div", { ariaHidden: "true" }, ...lanes.values());
    this.#canvas.replaceChildren(this.#sound, drawn, this.#axis, this.#playhead);
  }

  /** Moves the playhead, and keeps it in view. */
  follow(time) {
    this.#playhead.style.setProperty("--at", time / this.#duration_s);
    const [frame, x] = [this.#frame, (time / this.#duration_s) * this.#canvas.offsetWidth];
    if (x < frame.scrollLeft || x > frame.scrollLeft + frame.clientWidth) frame.scrollLeft = x - frame.clientWidth / 10;
  }

  #timeAt(clientX) {
    const { left, width } = this.#canvas.getBoundingClientRect();
    return Math.max(0, ((clientX - left) / width) * this.#duration_s);
  }

  #zoomTo(zoom) {
    const frame = this.#frame;
    const middle = (frame.scrollLeft + frame.clientWidth / 2) / (frame.scrollWidth || 1);
    const playhead = Number(this.#playhead.style.getPropertyValue("--at"));
    const kept = Math.abs(playhead - middle) <= 0.5 / this.#zoom && playhead ? playhead : middle;
    this.#zoom = zoom;
    this.#canvas.style.width = `${100 * zoom}%`;
    this.#axis.replaceChildren(...timeTicks(this.#duration_s, zoom));
    frame.scrollLeft = kept * frame.scrollWidth - frame.clientWidth / 2;
    this.#buttons[0].disabled = zoom <= 1;
    this.#buttons[1].disabled = zoom >= MOST_ZOOM || this.#duration_s / zoom <= CLOSEST_S;
  }
}
