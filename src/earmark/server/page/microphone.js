// A view's microphone button, which doubles as a level meter.

const LEVEL_RANGE_DB = 50;
// The browser's own processing is made for calls, and changes a voice.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const CAUSES = {
  NotAllowedError: "The microphone is blocked. Allow it for this page in your browser's settings.",
  NotFoundError: "No microphone was found.",
  NotReadableError: "The microphone is in use by another program.",
};

export class Microphone {
  #button;
  #label;
  #restingText;
  #begin;
  #release = null;

  /** `begin(rate)` is called at each start, and returns `{ receive(chunk), end() }`. */
  constructor(view, status, begin) {
    this.#button = view.querySelector(".microphone");
    this.#label = this.#button.querySelector("span");
    this.#restingText = this.#label.textContent;
    this.#begin = begin;
    this.#button.onclick = () => {
      if (this.#release) return this.stop();
      this.#start().catch((error) => {
        this.stop();
        status.show("error", CAUSES[error.name] ?? error.message);
      });
    };
  }

  get isOn() {
    return Boolean(this.#release);
  }

  stop() {
    const release = this.#release;
    this.#release = null;
    this.#button.classList.remove("on");
    this.#label.textContent = this.#restingText;
    release?.();
  }

  async #start() {
    if (!navigator.mediaDevices) throw new Error("Browsers offer the microphone only on localhost or over HTTPS.");
    const context = new AudioContext();
    let stream, listener;
    const closeTracks = () => stream?.getTracks().forEach((track) => track.stop());
    const release = (this.#release = () => {
      closeTracks();
      context.close();
      listener?.end();
    });
    await context.audioWorklet.addModule(new URL("capture.js", import.meta.url));
    stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED });
    if (this.#release !== release) return closeTracks(); // stopped while the browser was asking
    stream.getTracks()[0].onended = () => this.stop();
    listener = this.#begin(context.sampleRate);
    const options = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
    const capture = new AudioWorkletNode(context, "capture", options);
    capture.port.onmessage = ({ data }) => {
      if (this.#release !== release) return;
      this.#button.style.setProperty("--level", levelOf(data));
      listener.receive(data);
    };
    context.createMediaStreamSource(stream).connect(capture);
    this.#button.classList.add("on");
    this.#label.textContent = "Stop";
  }
}

function levelOf(chunk) {
  const peak = chunk.reduce((highest, sample) => Math.max(highest, Math.abs(sample)), 1) / 32768;
  return Math.max(0, 1 + (20 * Math.log10(peak)) / LEVEL_RANGE_DB);
}

export function wavFile(chunks, rate, name) {
  const bytes = chunks.reduce((sum, chunk) => sum + chunk.byteLength, 0);
  const words = (...values) => Uint32Array.from(values);
  const halves = (...values) => Uint16Array.from(values);
  const format = ["fmt ", words(16), halves(1, 1), words(rate, 2 * rate), halves(2, 16)];
  const parts = ["RIFF", words(36 + bytes), "WAVE", ...format, "data", words(bytes), ...chunks];
  return new File(parts, name, { type: "audio/wav" });
}
