import * as api from "../api.js";
import { caption, element, smallButton } from "../dom.js";
import { onFiles } from "../drop.js";
import { Microphone, wavFile } from "../microphone.js";
import { duration, enrolled, plain, summary } from "../words.js";

const WANTED_SPEECH_S = 10;
const MAX_RECORDING_S = 120;
const MEASURE_EVERY_S = 1;

export default function setUp(view, status) {
  const form = view.querySelector("form");
  const { speaker: nameField, enrol: enrolButton } = form.elements;
  const microphone = new Microphone(view, status, record);
  // { audio, quality, error, refusal }: measured, or not measurable, and perhaps refused under the name that is typed
  let clips = [];
  let liveSpeech_s = null; // null unless recording
  let speakers = [];
  let takes = 0;
  let measuring = Promise.resolve(); // one clip after another

  const ready = () => clips.filter((clip) => clip.quality && !clip.refusal);

  function showMeter() {
    const known = speakers.find((each) => each.speaker === nameField.value.trim().normalize());
    const held_s = ready().reduce((sum, clip) => sum + clip.quality.speech_s, known?.speech_s ?? 0);
    const speech_s = held_s + (liveSpeech_s ?? 0);
    const missing_s = Math.ceil(WANTED_SPEECH_S - speech_s);
    Object.assign(view.querySelector("progress"), { max: WANTED_SPEECH_S, value: speech_s });
    view.querySelector(".wanted").textContent =
      missing_s > 0 ? `${missing_s} s more for best results` : `${duration(speech_s)}: that is enough`;
    enrolButton.textContent = known ? "Add to this speaker" : "Enrol";
    enrolButton.disabled = liveSpeech_s !== null || !ready().length || clips.some((c) => !c.quality && !c.error);
  }

  function setClips(changed = clips) {
    clips = changed;
    view.querySelector(".clips").replaceChildren(...clips.map(row));
    showMeter();
  }

  function row(clip) {
    const { audio, quality, error, refusal } = clip;
    const remove = () => {
      setClips(clips.filter((each) => each !== clip));
      nameField.focus();
    };
    const actions = element(
      "div.actions",
      {},
      refusal && smallButton("Enrol anyway", () => submit([clip], true), `Enrol anyway: ${audio.name}`),
      error && api.isPassing(error) && smallButton("Retry", () => measure(clip), `Retry ${audio.name}`),
      smallButton("Remove", remove, `Remove ${audio.name}`),
    );
    const detail = refusal ?? error?.message ?? (quality ? summary(quality) : "Measuring…");
    return element(refusal || error ? "li.poor" : "li", {}, caption(audio.name, detail), actions);
  }

  function measure(clip) {
    clip.error = null;
    setClips();
    measuring = measuring.then(async () => {
      try {
        if (await isRepeat(clip)) clips = clips.filter((each) => each !== clip);
        else clip.quality = await api.post("quality", { audio: clip.audio });
      } catch (error) {
        clip.error = error;
      }
      setClips();
    });
  }

  async function isRepeat(clip) {
    const earlier = clips.slice(0, clips.indexOf(clip)).filter((each) => each.audio.size === clip.audio.size);
    if (!earlier.length || !clip.audio.size) return false;
    const [own, ...others] = await Promise.all([clip, ...earlier].map((each) => each.audio.arrayBuffer()));
    const isSame = others.some((other) => indexedDB.cmp(own, other) === 0);
    if (isSame) status.show("done", "A recording that is in the list already was left out.");
    return isSame;
  }

  function add(...files) {
    status.show();
    for (const file of files) {
      // Refusals come back by name.
      let name = file.name;
      for (let copy = 2; clips.some((clip) => clip.audio.name === name); copy++) name = `${file.name} (${copy})`;
      clips.push({ audio: new File([file], name) });
      measure(clips.at(-1));
    }
    setClips();
  }

  function record(rate) {
    const chunks = [];
    const name = `Microphone ${++takes}.wav`;
    let [recorded_s, measured_s, isMeasuring, ended] = [0, 0, false, false];
    liveSpeech_s = 0;
    status.show("done", "Recording. Talk about anything, such as your day so far.");
    showMeter();

    async function measureSoFar() {
      [measured_s, isMeasuring] = [recorded_s, true];
      // A failure shows when the whole take is measured.
      const quality = await api.post("quality", { audio: wavFile(chunks, rate, name) }).catch(() => null);
      isMeasuring = false;
      if (quality && !ended) liveSpeech_s = quality.speech_s;
      showMeter();
    }

    return {
      receive(chunk) {
        chunks.push(chunk);
        recorded_s += chunk.length / rate;
        if (recorded_s >= MAX_RECORDING_S) microphone.stop();
        else if (recorded_s >= measured_s + MEASURE_EVERY_S && !isMeasuring) measureSoFar();
      },
      end() {
        [ended, liveSpeech_s] = [true, null];
        add(...(chunks.length ? [wavFile(chunks, rate, name)] : []));
      },
    };
  }

  async function save(offered, force) {
    try {
      const done = await api.post(api.speaker(nameField.value), { audio: offered.map((clip) => clip.audio), force });
      speakers = [...speakers.filter((each) => each.speaker !== done.speaker), done];
      clips = clips.filter((clip) => !offered.includes(clip));
      if (!clips.some((clip) => clip.quality)) form.reset();
      return enrolled(done);
    } catch (error) {
      const causes = new Map(error.refused?.map((each) => [each.file, plain(each.error)]));
      if (error.code !== "enrolment_refused" || !offered.some((clip) => causes.has(clip.audio.name))) throw error;
      for (const clip of offered) clip.refusal = causes.get(clip.audio.name);
      throw new Error("Nothing was enrolled, because of the marked recordings. Enrolling again leaves them out.");
    }
  }

  async function submit(offered, force) {
    if (liveSpeech_s !== null || !form.reportValidity()) return;
    view.querySelector("fieldset").disabled = true;
    await status.during("Enrolling…", () => save(offered, force));
    view.querySelector("fieldset").disabled = false;
    setClips();
    nameField.focus({ preventScroll: true });
  }

  onFiles(view, status, add);
  nameField.oninput = () => {
    for (const clip of clips) delete clip.refusal;
    status.settle();
    setClips();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    if (!enrolButton.disabled) submit(ready(), false);
  };
  showMeter();

  return {
    enter(current) {
      speakers = current;
      view
        .querySelector("datalist")
        .replaceChildren(...speakers.slice(0, 1000).map((each) => new Option(each.speaker)));
      clips.filter((clip) => clip.error && api.isPassing(clip.error)).forEach(measure);
      showMeter();
    },
    leave: () => microphone.stop(),
  };
}
