import * as api from "../api.js";
import { avatar, caption, element, setSound } from "../dom.js";
import { onFiles, showHeld } from "../drop.js";
import { Microphone } from "../microphone.js";
import { headline, showResult } from "../result.js";
import { count } from "../words.js";

const NORMAL_CLOSURE = 1000;
const MAX_BACKLOG_BYTES = 1 << 20;

export default function setUp(view, status) {
  const card = view.querySelector(".result");
  const player = view.querySelector("audio");
  const microphone = new Microphone(view, status, listenLive);
  let clips = []; // { audio, result, error }; a clip has neither until it is identified
  let chosen;
  let enrolled; // as text, to tell when the results are out of date

  function choose(clip) {
    chosen = clip;
    if (clip?.result) showResult(card, clip.result);
    else card.replaceChildren();
    setSound(player, clip?.result && clip.audio);
    showList();
  }

  function showList() {
    view.querySelector(".outcomes").hidden = clips.length < 2;
    view.querySelector(".outcomes").replaceChildren(...clips.map(row));
  }

  function row(clip, index) {
    const { audio, result, error } = clip;
    const onclick = () => {
      choose(clip);
      view.querySelectorAll(".outcomes button")[index].focus();
    };
    const label = caption(audio.name, result ? headline(result) : (error?.message ?? "Waiting…"));
    const properties = { type: "button", onclick, ariaCurrent: String(clip === chosen) };
    return element(error ? "li.poor" : "li", {}, element("button", properties, avatar(result?.speaker), label));
  }

  function identify(files) {
    clips = files.map((audio) => ({ audio }));
    showHeld(view, files.length > 1 ? count(files.length, "clip") : files[0]?.name);
    choose(clips[0]);
    if (!files.length) return status.cancel();
    status.during("Identifying…", async (signal) => {
      for (const clip of clips) {
        try {
          clip.result = await api.post("identify", { audio: clip.audio }, signal);
        } catch (error) {
          clip.error = error;
          if (signal.aborted || clips.length === 1 || api.isPassing(error)) throw error;
        }
        if (clip === chosen || chosen.error) choose(clip);
        else showList();
      }
    });
  }

  onFiles(view, status, (...files) => {
    microphone.stop();
    identify(files);
  });

  function listenLive(rate) {
    identify([]);
    status.show("done", "Listening. Speak for a second or two.");
    card.ariaLive = "off"; // it changes twice a second, and a screen reader's voice would be identified
    const socket = api.listen(rate);
    const giveUp = (error) => {
      microphone.stop();
      status.fail(error);
    };
    let heardSpeech = false;
    socket.onmessage = ({ data }) => {
      const update = JSON.parse(data);
      if (update.error) return giveUp(api.failure(update));
      // A pause leaves the last speaker on show.
      if (update.decision !== "no_speech" || !heardSpeech) showResult(card, update);
      heardSpeech ||= update.decision !== "no_speech";
    };
    socket.onclose = () => giveUp(new Error("The connection to the service was lost."));
    return {
      receive(chunk) {
        if (socket.bufferedAmount > MAX_BACKLOG_BYTES) giveUp(new Error("The service cannot keep up with live audio."));
        else if (socket.readyState === WebSocket.OPEN) socket.send(chunk);
      },
      end() {
        socket.onclose = socket.onmessage = null;
        socket.close(NORMAL_CLOSURE);
        card.ariaLive = "polite";
        status.show();
      },
    };
  }

  return {
    enter(speakers) {
      const [before, isUnfinished] = [enrolled, !status.isBusy && clips.some((clip) => !clip.result)];
      enrolled = JSON.stringify(speakers);
      const isStale = isUnfinished || (before !== undefined && before !== enrolled);
      if (isStale && !microphone.isOn) identify(clips.map((clip) => clip.audio));
    },
    leave: () => microphone.stop(),
  };
}
