import * as api from "../api.js";
import { ask } from "../dialog.js";
import { avatar, caption, element, setSound, smallButton } from "../dom.js";
import { count, duration, summary } from "../words.js";

const SHOWN = 100;
const SEARCH_FROM = 8;

export default function setUp(view, status) {
  const part = (selector) => view.querySelector(selector);
  const player = view.appendChild(element("audio"));
  const opened = new Set();
  let enrolled = [];

  function show(speakers = enrolled) {
    enrolled = speakers;
    const search = part(".search");
    search.hidden = speakers.length < SEARCH_FROM && !search.value;
    const wanted = search.value.trim().normalize().toLowerCase();
    const found = speakers.filter((each) => each.speaker.toLowerCase().includes(wanted));
    part(".people").replaceChildren(...found.slice(0, SHOWN).map(person));
    part(".nobody").hidden = speakers.length > 0;
    part(".more").hidden = found.length ? found.length <= SHOWN : !speakers.length;
    part(".more").textContent = found.length
      ? `${found.length - SHOWN} more: search to find them.`
      : "No name matches.";
  }

  function person({ speaker, recordings, speech_s }) {
    const detail = `${count(recordings, "recording")} · ${duration(speech_s)} of speech`;
    const list = element("ul.rows");
    const forgetButton = smallButton("Forget", () => forget(speaker), `Forget ${speaker}`);
    forgetButton.classList.add("danger");
    const card = element(
      "details.card",
      { open: opened.has(speaker) },
      element("summary", {}, avatar(speaker), caption(speaker, detail)),
      list,
      element(
        "div.actions",
        {},
        smallButton("Rename", () => rename(speaker), `Rename ${speaker}`),
        forgetButton,
      ),
    );
    card.ontoggle = () => {
      if (!card.open) return void opened.delete(speaker);
      opened.add(speaker);
      api.recordings(speaker).then(
        (held) => list.replaceChildren(...held.map((each) => recordingRow(each, held.length))),
        (error) => status.fail(error),
      );
    };
    return card;
  }

  function recordingRow(recording, held) {
    const title = recording.file || `Recording ${recording.id}`;
    const added = new Date(recording.added).toLocaleDateString(undefined, { dateStyle: "medium" });
    const detail = `${summary(recording.quality)} · ${added.replaceAll(" ", "\u00a0")}`;
    const playButton = smallButton("Play", () => play(recording, playButton).catch((error) => status.fail(error)));
    const deleteButton = smallButton("Delete", () => drop(recording, title, held), `Delete ${title}`);
    return element("li", {}, caption(title, detail), playButton, deleteButton);
  }

  async function play(recording, button) {
    const wasPlaying = button.textContent === "Stop";
    player.pause();
    player.onpause?.();
    if (wasPlaying) return;
    setSound(player, await api.recording(recording.id));
    await player.play();
    button.textContent = "Stop";
    player.onpause = () => (button.textContent = "Play");
  }

  function change(busyText, doneText, request) {
    player.pause();
    return status.during(busyText, async () => {
      await request();
      show(await api.speakers());
      part("h1").focus({ preventScroll: true }); // the button that had the focus is gone
      return doneText;
    });
  }

  async function rename(speaker) {
    const name = await ask({ title: `Rename ${speaker}`, field: { label: "Name", value: speaker }, action: "Rename" });
    if (!name) return;
    opened.add(name);
    change("Renaming…", `${speaker} is now ${name}.`, () => api.rename(speaker, name));
  }

  async function forget(speaker) {
    const text = "Their name, recordings and voiceprints are erased from the store. This cannot be undone.";
    if (await ask({ title: `Forget ${speaker}?`, text, action: "Forget", danger: true })) {
      change("Erasing…", `${speaker} is forgotten.`, () => api.forget(speaker));
    }
  }

  async function drop({ id, speaker }, title, held) {
    const text = held > 1 ? "This cannot be undone." : `It is the only recording of ${speaker}, who will be forgotten.`;
    if (await ask({ title: `Delete ${title}?`, text, action: "Delete", danger: true })) {
      change("Erasing…", `${title} is deleted.`, () => api.dropRecording(id));
    }
  }

  part(".search").oninput = () => show();
  return { enter: show };
}
