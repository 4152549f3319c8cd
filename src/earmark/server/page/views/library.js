import * as api from "../api.js";
import { ask, askName } from "../dialog.js";
import { avatar, caption, element, smallButton } from "../dom.js";
import { showFiltered } from "../lists.js";
import { Player } from "../player.js";
import { setUpWorkbench } from "../timeline/workbench.js";
import { baseName, byName, count, duration, enrolled, span } from "../words.js";

const MOST_HITS = 200;
const MOST_FILES_OF_VOICE = 50;

const titleOf = ({ voice, speaker }) => speaker ?? voice;

export default function setUp(view, status) {
  const part = (selector) => view.querySelector(selector);
  const player = new Player(view, status);
  const workbench = setUpWorkbench(part(".workbench"), status, player);
  const opened = new Set();
  let [voices, files, names] = [[], [], []];
  let sought = null;

  async function load(signal) {
    [voices, files] = await Promise.all(["voices", "files"].map((route) => api.get(route, {}, signal)));
    files.sort(byName((each) => each.file));
    part(".vacant").hidden = files.length > 0;
    part(".shelves").hidden = !files.length;
    const seekable = [...names, ...voices.filter((each) => !each.speaker).map((each) => each.voice)];
    part("datalist").replaceChildren(...seekable.slice(0, 1000).map((each) => new Option(each)));
    showLists();
    await seek(sought, signal).catch(() => seek(null)); // they may have been forgotten
  }

  function showLists() {
    showFiltered(part(".voice-list"), voices, (each) => `${each.speaker ?? ""} ${each.voice}`, voiceCard);
    showFiltered(part(".file-list"), files, (each) => each.file, fileRow);
  }

  function fileRow({ timeline, file, duration_s, speech_s }) {
    const link = element("a", { href: `#library/${timeline}`, title: file }, baseName(file));
    return element("li", {}, caption(link, speech_s ? `${duration(speech_s)} of speech` : duration(duration_s)));
  }

  const playButton = (hit, subject) => player.button((onStop) => player.playStretch(hit.timeline, hit, onStop), subject);

  function voiceCard(voice) {
    const title = titleOf(voice);
    const facts = [voice.speaker && voice.voice, count(voice.files, "file"), duration(voice.speech_s)];
    const list = element("ul.rows");
    const summary = element(
      "summary",
      {},
      avatar(voice.speaker),
      caption(title, facts.filter(Boolean).join(" · ")),
      playButton(voice.sample, title),
    );
    const actions = element(
      "div.actions",
      {},
      smallButton("Find their speech", () => search(voice.voice), `Find their speech: ${title}`),
      voices.length > 1 && smallButton("Merge", () => merge(voice), `Merge ${title}`),
      !voice.speaker && smallButton("Name this voice", () => name(voice), `Name this voice: ${title}`),
    );
    const card = element("details.card", { open: opened.has(voice.voice) }, summary, list, actions);
    card.ontoggle = () => {
      if (!card.open) return void opened.delete(voice.voice);
      opened.add(voice.voice);
      api.get(`voices/${voice.voice}`).then(
        (own) => list.replaceChildren(...own.slice(0, MOST_FILES_OF_VOICE).map(fileRow)),
        (error) => status.fail(error),
      );
    };
    return card;
  }

  async function seek(speaker, signal) {
    const hits = speaker ? await api.post("search", { speaker, top: MOST_HITS }, signal) : [];
    sought = speaker;
    part(".found").hidden = !speaker;
    part(".found h2").textContent = `${hits.length < MOST_HITS ? "" : "The first "}${count(hits.length, "place")} for ${speaker}`;
    part(".hits").replaceChildren(...hits.map(hitRow));
  }

  function hitRow(hit) {
    const link = element("a", { href: `#library/${hit.timeline}`, title: hit.file }, baseName(hit.file));
    const play = !hit.away && playButton(hit, `${baseName(hit.file)}, ${span(hit)}`);
    return element("li", {}, caption(link, hit.away ? `${span(hit)} · the file is away` : span(hit)), play);
  }

  function search(speaker) {
    part("form input").value = speaker;
    status.during("Searching…", async (signal) => {
      await seek(null);
      await seek(speaker, signal);
      part(".found").scrollIntoView({ block: "nearest" });
    });
  }

  function reload(message) {
    status.during("Updating…", async (signal) => {
      await load(signal);
      return message;
    });
  }

  async function name({ voice }) {
    player.stop();
    const done = await askName(voice, (fields) => api.post(`voices/${voice}/enroll`, fields));
    if (!done) return;
    names.push(done.speaker);
    reload(enrolled(done));
  }

  async function merge(voice) {
    player.stop();
    const others = voices.filter((each) => each !== voice).sort(byName(titleOf));
    const merged = await ask({
      title: `Who is ${titleOf(voice)} the same as?`,
      field: { label: "Voice" },
      choices: others.map((each) => [each.voice, each.speaker ? `${each.speaker} (${each.voice})` : each.voice]),
      action: "Merge",
      run: (into) => api.post(`voices/${voice.voice}/merge`, { into }),
    });
    if (merged) reload(`${titleOf(voice)} is merged.`);
  }

  async function open(timeline, signal) {
    const job = await api.get(`timelines/${timeline}`, {}, signal);
    part(".opened strong").textContent = job.file;
    await workbench.show(job);
    if (!job.timeline.turns.length) return "No speech was found in this recording.";
  }

  part("form").onsubmit = (event) => {
    event.preventDefault();
    search(part("form input").value.trim());
  };
  for (const filter of view.querySelectorAll(".filter")) filter.oninput = showLists;

  return {
    enter(speakers, timeline) {
      names = speakers.map((each) => each.speaker);
      part(".opened").hidden = !timeline;
      part(".overview").hidden = Boolean(timeline);
      status.during("Loading…", (signal) => (timeline ? open(timeline, signal) : load(signal)));
    },
    leave() {
      workbench.hide();
      part(".opened strong").textContent = "";
    },
  };
}
