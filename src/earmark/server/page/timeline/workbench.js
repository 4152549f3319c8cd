// One timeline to listen to and to correct. Meeting and Library each have one.

import * as api from "../api.js";
import { ask, askName } from "../dialog.js";
import { COLOURS, avatar, caption, colourOf, element, smallButton } from "../dom.js";
import { clock, count, duration, enrolled, span } from "../words.js";
import { setUpDownloads } from "./downloads.js";
import { Picture } from "./picture.js";

const isUnknown = (speaker) => /^(unknown|voice)-\d+$/.test(speaker);

/** Returns `{ show(job), hide() }`. A job is what the service answers for a timeline's id. */
export function setUpWorkbench(root, status, player) {
  root.append(document.getElementById("workbench").content.cloneNode(true));
  const part = (selector) => root.querySelector(selector);
  const route = (rest) => `timelines/${job.id}${rest}`;
  const picture = new Picture(root, { onSeek: playFrom, onScroll });
  const downloads = setUpDownloads(root, status, () => job);
  let job, turns, colours, selected;
  let [position, playing] = [0, null];

  function show(fresh) {
    const isNew = fresh.id !== job?.id;
    job = fresh;
    turns = job.timeline.turns;
    colours = distinctColours(job.timeline.summary.map((each) => each.speaker));
    root.hidden = !turns.length;
    if (isNew) begin();
    picture.showTurns(turns, colours, turnButton);
    part(".voices").replaceChildren(...job.timeline.summary.map(voiceRow));
    part(".turns").replaceChildren(...turns.map(turnRow));
    select(-1);
    return downloads.refresh();
  }

  function begin() {
    const { id } = job;
    player.stop();
    downloads.forget();
    picture.reset(job.timeline.duration_s);
    part(".clock").textContent = `${clock((position = 0))} / ${clock(job.timeline.duration_s)}`;
    api.get(route("/waveform")).then(
      (outline) => job?.id === id && picture.showOutline(outline),
      () => {}, // playing tells why
    );
  }

  function turnButton(index, properties, ...children) {
    const onclick = () => {
      select(index);
      play(turns[index]);
    };
    const shared = { type: "button", onclick, "data-turn": index, "data-colour": colours.get(turns[index].speaker) };
    return element("button", { ...shared, ...properties }, ...children);
  }

  function turnRow(turn, index) {
    const label = [element("span.who", { dir: "auto" }, turn.speaker), element("small", {}, span(turn))];
    return element("li", {}, turnButton(index, {}, ...label));
  }

  function voiceRow({ speaker, speech_s, share, turns, interruptions }) {
    const facts = [duration(speech_s), `${Math.round(100 * share)}%`, count(turns, "turn")];
    if (interruptions) facts.push(count(interruptions, "interruption"));
    if (isUnknown(speaker) && !canEnrol(speaker)) facts.push("too brief to enrol");
    const mergeButton = colours.size > 1 && smallButton("Merge", () => merge(speaker), `Merge ${speaker}`);
    const portrait = avatar(isUnknown(speaker) ? null : speaker, colours.get(speaker));
    const actions = element("div.actions", {}, namingButton(speaker), mergeButton);
    return element("li", {}, portrait, caption(speaker, facts.join(" · ")), actions);
  }

  // An indexed voice may say more in other files.
  const canEnrol = (speaker) => Object.hasOwn(job.timeline.ranges, speaker) || /^voice-\d+$/.test(speaker);

  function namingButton(speaker) {
    return canEnrol(speaker) && smallButton("Name this voice", () => name(speaker), `Name this voice: ${speaker}`);
  }

  function select(index) {
    const turn = turns[(selected = index)];
    for (const button of root.querySelectorAll(".selected")) button.classList.remove("selected");
    for (const button of root.querySelectorAll(`[data-turn="${index}"]`)) button.classList.add("selected");
    if (!turn) return part(".selection").replaceChildren("Choose a turn to hear it.");
    const moveButton = smallButton("Someone else", () => move(turn));
    const actions = element("div.actions", {}, namingButton(turn.speaker), moveButton);
    part(".selection").replaceChildren(element("span", {}, `${turn.speaker}, ${span(turn)}`), actions);
    scrollListTo(index, { unlessInView: true });
  }

  function scrollListTo(index, { unlessInView }) {
    const [list, row] = [part(".turns"), part(".turns").children[index]];
    const offset = row ? row.offsetTop - list.scrollTop : 0;
    if (!unlessInView || offset < 0 || offset + row.offsetHeight > list.clientHeight) list.scrollTop += offset;
  }

  function onScroll(time) {
    const first = turns.findIndex((turn) => turn.end > time);
    if (!playing) scrollListTo(first, { unlessInView: false });
  }

  function play(stretch, { selecting = false } = {}) {
    const own = {};
    player.playStretch(job.id, stretch, () => {
      if (playing === own) [playing, part(".play").textContent] = [null, "Play"];
    });
    [playing, part(".play").textContent] = [own, "Pause"];
    (function everyFrame() {
      if (playing !== own) return;
      picture.follow((position = player.time));
      part(".clock").textContent = `${clock(position)} / ${clock(job.timeline.duration_s)}`;
      const latest = selecting ? turns.findLastIndex((turn) => turn.start <= position && position < turn.end) : -1;
      if (latest >= 0 && latest !== selected) select(latest);
      requestAnimationFrame(everyFrame);
    })();
  }

  function playFrom(time) {
    const end = job.timeline.duration_s;
    play({ start: time < end - 0.5 ? time : 0, end }, { selecting: true });
  }

  /** Shows the timeline anew after a dialog has changed it. */
  async function after(asking, describe) {
    player.stop();
    const outcome = await asking();
    if (!outcome) return;
    status.during("Updating…", async (signal) => {
      await show(await api.get(route(""), {}, signal));
      part(".play").focus({ preventScroll: true }); // the button that had the focus is gone
      return describe(outcome);
    });
  }

  const others = (speaker) => [...colours.keys()].filter((each) => each !== speaker).map((each) => [each, each]);

  function name(speaker) {
    after(() => askName(speaker, (fields) => api.post(route("/enroll"), { speaker, ...fields })), enrolled);
  }

  function move({ speaker, start, end, channel }) {
    const question = {
      title: `Who speaks at ${span({ start, end })}?`,
      field: { label: "Speaker" },
      choices: [...others(speaker), ["", "Someone new"]],
      action: "Give them this turn",
      run: (to) => api.post(route("/move"), { speaker, start_s: start, end_s: end, channel, to }),
    };
    after(
      () => ask(question),
      () => `The turn at ${clock(start)} has changed hands.`,
    );
  }

  function merge(speaker) {
    const question = {
      title: `Who is ${speaker} the same as?`,
      text: job.id.startsWith("file-") && "This holds for every file in the library.",
      field: { label: "Voice" },
      choices: others(speaker),
      action: "Merge",
      run: (into) => api.post(route("/merge"), { speaker, into }),
    };
    after(
      () => ask(question),
      () => `${speaker} is merged.`,
    );
  }

  part(".play").onclick = ({ detail }) => detail > 1 || (playing ? player.stop() : playFrom(position));

  return {
    show,
    hide() {
      player.stop();
      [job, root.hidden] = [null, true];
    },
  };
}

/** Each speaker's usual colour, or the next free one. */
function distinctColours(speakers) {
  const colours = new Map(speakers.map((speaker) => [speaker, null]));
  for (const speaker of speakers.toSorted((a, b) => isUnknown(a) - isUnknown(b) || a.localeCompare(b))) {
    const taken = new Set(colours.values());
    const choices = Array.from({ length: COLOURS }, (_, step) => (colourOf(speaker) + step) % COLOURS);
    colours.set(speaker, choices.find((colour) => !taken.has(colour)) ?? choices[0]);
  }
  return colours;
}
