import * as api from "../api.js";
import { caption, element, smallButton } from "../dom.js";
import { onFiles } from "../drop.js";
import { Microphone, wavFile } from "../microphone.js";
import { count, duration, sentence, summary } from "../words.js";

const WANTED_SPEECH_S = 10;
const MAX_RECORDING_S = 120;
const MEASURE_EVERY_S = 1;

export default function setUp(view, status) {
  const form = view.querySelector("form");
  const { speaker: nameField, enrol: enrolButton, force: forceButton } = form.elements;
  const microphone = new Microphone(view, status, record);
  let clips = []; // { audio, quality }; the quality is missing until it is measured
  let liveSpeech_s = null; // null unless recording
  let enrolled = [];
  let takes = 0;
  let saving = false;

  function showMeter() {
    const known = enrolled.find((each) => each.speaker === nameField.value.trim().normalize());
    const held_s = clips.reduce((sum, clip) => sum + (clip.quality?.speech_s ?? 0), known?.speech_s ?? 0);
    const speech_s = held_s + (liveSpeech_s ?? 0);
    const missing_s = Math.ceil(WANTED_SPEECH_S - speech_s);
    Object.assign(view.querySelector("progress"), { max: WANTED_SPEECH_S, value: speech_s });
    view.querySelector(".wanted").textContent =
      missing_s > 0 ? `${missing_s} s more for best results` : `${duration(speech_s)}: that is enough`;
    enrolButton.textContent = known ? "Add to this speaker" : "Enrol";
    enrolButton.disabled = saving || liveSpeech_s !== null || !clips.length || clips.some((clip) => !clip.quality);
  }

  function setClips(changed) {
    clips = changed;
    forceButton.hidden = true;
    view.querySelector(".clips").replaceChildren(...clips.map(row));
    showMeter();
  }

  function row(clip) {
    const { audio, quality } = clip;
    const detail = quality ? summary(quality) : "Measuring…";
    const remove = () => {
      setClips(clips.filter((each) => each !== clip));
      nameField.focus();
    };
    return element("li", {}, caption(audio.name, detail), smallButton("Remove", remove, `Remove ${audio.name}`));
  }

  async function add(...files) {
    const fresh = files.map((audio) => ({ audio }));
    status.show();
    setClips([...clips, ...fresh]);
    for (const clip of fresh) {
      try {
        clip.quality = await api.post("quality", { audio: clip.audio });
        setClips(clips);
      } catch (error) {
        setClips(clips.filter((each) => each !== clip));
        status.fail(error);
      }
    }
  }

  function record(rate) {
    const chunks = [];
    const name = `Microphone ${++takes}.wav`;
    let [recorded_s, measured_s, measuring, ended] = [0, 0, false, false];
    liveSpeech_s = 0;
    status.show("done", "Recording. Talk about anything, such as your day so far.");
    showMeter();

    async function measure() {
      [measured_s, measuring] = [recorded_s, true];
      // A failure shows when the whole take is measured.
      const quality = await api.post("quality", { audio: wavFile(chunks, rate, name) }).catch(() => null);
      measuring = false;
      if (quality && !ended) liveSpeech_s = quality.speech_s;
      showMeter();
    }

    return {
      hear(chunk) {
        chunks.push(chunk);
        recorded_s += chunk.length / rate;
        if (recorded_s >= MAX_RECORDING_S) microphone.stop();
        else if (recorded_s >= measured_s + MEASURE_EVERY_S && !measuring) measure();
      },
      end() {
        [ended, liveSpeech_s] = [true, null];
        add(...(chunks.length ? [wavFile(chunks, rate, name)] : []));
      },
    };
  }

  async function save(force) {
    const offered = clips;
    try {
      const done = await api.enrol(nameField.value, { audio: offered.map((clip) => clip.audio), force });
      enrolled = [...enrolled.filter((each) => each.speaker !== done.speaker), done];
      form.reset();
      setClips(clips.filter((clip) => !offered.includes(clip)));
      const held = `${count(done.recordings, "recording")}, ${duration(done.speech_s)} of speech`;
      const advice = done.advice ? ` ${sentence(done.advice)}` : "";
      return `${done.speaker} ${done.added ? "is enrolled" : "had these recordings already"}: ${held}.${advice}`;
    } catch (error) {
      forceButton.hidden = error.code !== "enrolment_refused";
      throw error;
    }
  }

  async function submit(force) {
    if (enrolButton.disabled || !form.reportValidity()) return;
    saving = true;
    showMeter();
    await status.during("Enrolling…", () => save(force));
    saving = false;
    showMeter();
  }

  onFiles(view, add);
  nameField.oninput = showMeter;
  forceButton.onclick = () => submit(true);
  form.onsubmit = (event) => {
    event.preventDefault();
    submit(false);
  };
  showMeter();

  return {
    enter(speakers) {
      enrolled = speakers;
      view
        .querySelector("datalist")
        .replaceChildren(...speakers.slice(0, 1000).map((each) => new Option(each.speaker)));
      showMeter();
    },
    leave: () => microphone.stop(),
  };
}
