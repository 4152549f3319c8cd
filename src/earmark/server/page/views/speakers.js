import * as api from "../api.js";
import { ask } from "../dialog.js";
import { avatar, caption, element, smallButton } from "../dom.js";
import { showFiltered } from "../lists.js";
import { Player } from "../player.js";
import { byName, count, duration, folded, summary } from "../words.js";

export default function setUp(view, status) {
  const player = new Player(view, status);
  const opened = new Set();
  let enrolled = [];

  function show(speakers = enrolled) {
    enrolled = speakers;
    showFiltered(view, speakers, (each) => each.speaker, person);
    view.querySelector(".nobody").hidden = speakers.length > 0;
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
      api.get(api.speaker(speaker)).then(
        (held) => list.replaceChildren(...held.map(recordingRow)),
        (error) => status.fail(error),
      );
    };
    return card;
  }

  function recordingRow(recording) {
    const title = recording.file || `${recording.learnt ? "Learnt clip" : "Recording"} ${recording.id}`;
    const added = new Date(recording.added).toLocaleDateString(undefined, { dateStyle: "medium" });
    const detail = `${summary(recording.quality)} · ${added.replaceAll(" ", "\u00a0")}`;
    const sound = () => api.get(`recordings/${recording.id}`);
    const playButton = player.button((onStop) => player.play([sound], onStop), title);
    const onDelete = () => drop(recording, title).catch((error) => status.fail(error));
    return element("li", {}, caption(title, detail), playButton, smallButton("Delete", onDelete, `Delete ${title}`));
  }

  async function change(question) {
    player.stop();
    const message = await ask(question);
    if (!message) return;
    status.during("Updating…", async (signal) => {
      show((await api.get("speakers", {}, signal)).sort(byName((each) => each.speaker)));
      view.querySelector("h1").focus({ preventScroll: true }); // the button that had the focus is gone
      return message;
    });
  }

  function rename(speaker) {
    let namesake;
    change({
      title: `Rename ${speaker}`,
      field: { label: "Name", value: speaker },
      action: "Rename",
      async run(name, merge) {
        namesake = enrolled.find((each) => each.speaker !== speaker && folded(each.speaker) === folded(name.trim()));
        await api.rename(speaker, { name: merge ? namesake.speaker : name, merge });
        opened.add(name);
        return `${speaker} is now ${merge ? `part of ${namesake.speaker}` : name}.`;
      },
      insist: (error) => error.code === "bad_input" && namesake && `Merge with ${namesake.speaker}`,
    });
  }

  function forget(speaker) {
    change({
      title: `Forget ${speaker}?`,
      text: "Their name, recordings and voiceprints are erased from the store. This cannot be undone.",
      action: "Forget",
      danger: true,
      run: () => api.remove(api.speaker(speaker)).then(() => `${speaker} is forgotten.`),
    });
  }

  async function drop({ id, speaker }, title) {
    const isLast = (await api.get(api.speaker(speaker))).every((each) => each.learnt || each.id === id);
    change({
      title: `Delete ${title}?`,
      text: isLast ? `It is the only recording of ${speaker}, who will be forgotten.` : "This cannot be undone.",
      action: "Delete",
      danger: true,
      async run(_, insisted) {
        await api.remove(`recordings/${id}?keep_speaker=${!isLast && !insisted}`);
        return `${title} is deleted.`;
      },
      insist: (error) => error.code === "bad_input" && "Delete and forget",
    });
  }

  view.querySelector(".filter").oninput = () => show();
  return { enter: show };
}
