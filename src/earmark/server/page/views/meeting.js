import * as api from "../api.js";
import { ask } from "../dialog.js";
import { COLOURS, avatar, caption, colourOf, element, setSound, smallButton } from "../dom.js";
import { onFiles } from "../drop.js";
import { timeTicks, waveform } from "../pictures.js";
import { clock, count, duration } from "../words.js";

const isUnknown = (speaker) => /^unknown-\d+$/.test(speaker);
const length = (turn) => turn.end - turn.start;
const span = (turn) => `${clock(turn.start)}–${clock(turn.end)}`;

export default function setUp(view, status) {
  const part = (selector) => view.querySelector(selector);
  const player = part("audio");
  const playhead = element("div.playhead");
  let audio, outline, turns, ranges;
  let stopAt = Infinity;

  onFiles(view, (file) => {
    part(".outcome").hidden = true;
    player.pause();
    status.during("Working out who spoke when…", async (signal) => {
      const [timeline, peaks] = await Promise.all(
        ["timeline", "waveform"].map((route) => api.post(route, { audio: file }, signal)),
      );
      [audio, outline] = [file, peaks];
      setSound(player, audio);
      playhead.removeAttribute("style");
      show(timeline);
      if (!turns.length) return "No speech was found in this recording.";
    });
  });

  function show(timeline) {
    const colours = distinctColours(timeline.turns.map((turn) => turn.speaker));
    turns = timeline.turns.map((turn) => ({ ...turn, colour: colours.get(turn.speaker) }));
    ranges = new Map(Object.entries(timeline.ranges));
    part(".waveform").replaceChildren(...turns.map(region), waveform(outline, turns), playhead);
    part(".axis").replaceChildren(...timeTicks(outline.duration_s));
    part(".voices").replaceChildren(...[...colours].map(([speaker, colour]) => voiceRow(speaker, colour)));
    part(".turns").replaceChildren(...turns.map(turnRow));
    part(".selection").replaceChildren("Choose a turn to hear it.");
    part(".outcome").hidden = !turns.length;
  }

  function turnButton(turn, index, properties, ...children) {
    const shared = { type: "button", onclick: () => play(turn, index), "data-turn": index, "data-colour": turn.colour };
    return element("button", { ...shared, ...properties }, ...children);
  }

  // For the pointer only: keyboards and screen readers get the same turns in the list.
  function region(turn, index) {
    const properties = { tabIndex: -1, ariaHidden: "true", title: `${turn.speaker}, ${span(turn)}` };
    const button = turnButton(turn, index, properties, element("span", {}, turn.speaker));
    button.style.left = `${(100 * turn.start) / outline.duration_s}%`;
    button.style.width = `calc(${(100 * length(turn)) / outline.duration_s}% - 1px)`;
    return button;
  }

  function turnRow(turn, index) {
    const label = [element("span.who", {}, turn.speaker), element("small", {}, span(turn))];
    return element("li", {}, turnButton(turn, index, {}, ...label));
  }

  function voiceRow(speaker, colour) {
    const own = turns.filter((turn) => turn.speaker === speaker);
    const detail = `${duration(own.reduce((sum, turn) => sum + length(turn), 0))} in ${count(own.length, "turn")}`;
    const tooBrief = isUnknown(speaker) && !ranges.has(speaker);
    const picture = avatar(isUnknown(speaker) ? null : speaker, colour);
    return element(
      "li",
      {},
      picture,
      caption(speaker, detail + (tooBrief ? ", too brief to enrol" : "")),
      namingButton(speaker),
    );
  }

  function namingButton(speaker) {
    return ranges.has(speaker)
      ? smallButton("Name this voice", () => name(speaker), `Name this voice: ${speaker}`)
      : "";
  }

  function play(turn, index) {
    for (const button of view.querySelectorAll("[data-turn]")) {
      button.classList.toggle("selected", button.dataset.turn === String(index));
    }
    part(".selection").replaceChildren(
      element("span", {}, `${turn.speaker}, ${span(turn)}`),
      namingButton(turn.speaker),
    );
    player.currentTime = turn.start;
    stopAt = turn.end;
    player.play().catch((error) => {
      if (error.name === "NotSupportedError") status.show("error", "This browser cannot play the file's format.");
    });
  }

  async function name(label) {
    player.pause();
    const speaker = await ask({
      title: `Who is ${label}?`,
      text: "Their longest turns will be enrolled, and kept in the store. Listen to them first.",
      field: { label: "Name" },
      action: "Enrol",
    });
    if (!speaker) return;
    status.during("Enrolling…", async (signal) => {
      const done = await api.enrol(speaker, { audio, ranges: ranges.get(label) });
      show(await api.post("timeline", { audio }, signal));
      part(".turns button")?.focus({ preventScroll: true });
      return `${done.speaker} is enrolled, with ${duration(done.speech_s)} of speech.`;
    });
  }

  function followPlayback() {
    playhead.style.setProperty("--at", player.currentTime / outline.duration_s);
    if (player.currentTime >= stopAt) {
      stopAt = Infinity;
      player.pause();
    }
  }

  // timeupdate comes only four times a second, but also while the tab is hidden.
  player.ontimeupdate = followPlayback;
  player.onplay = function everyFrame() {
    followPlayback();
    if (!player.paused) requestAnimationFrame(everyFrame);
  };
  player.onpause = () => player.paused && (stopAt = Infinity);
}

/** Each speaker's usual colour, or the next free one. */
function distinctColours(speakers) {
  const colours = new Map();
  for (const speaker of [...new Set(speakers)].sort((a, b) => isUnknown(a) - isUnknown(b))) {
    const taken = new Set(colours.values());
    const choices = Array.from({ length: COLOURS }, (_, step) => (colourOf(speaker) + step) % COLOURS);
    colours.set(speaker, choices.find((colour) => !taken.has(colour)) ?? choices[0]);
  }
  return colours;
}
