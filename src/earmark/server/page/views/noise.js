import * as api from "../api.js";
import { setSound } from "../dom.js";
import { onFiles } from "../drop.js";
import { drawSpectrogram, loudestDb } from "../pictures.js";
import { showResult } from "../result.js";
import { signed } from "../words.js";

const SETTLE_MS = 150;

export default function setUp(view, status) {
  const part = (selector) => view.querySelector(selector);
  const slider = part('[type="range"]');
  let clip, settling;

  function showSetting() {
    part("output").textContent = slider.ariaValueText = `${signed(slider.value)} dB`;
  }

  function showSound(figure, sound, spectrogram, top_db) {
    setSound(figure.querySelector("audio"), sound);
    drawSpectrogram(figure.querySelector("canvas"), spectrogram, top_db);
  }

  function update() {
    if (!clip) return;
    status.during("Mixing and identifying…", async (signal) => {
      const about = (route, audio) => api.post(route, { audio }, signal);
      const settings = { snr_db: slider.value, kind: part('[name="kind"]:checked').value };
      const noisy = await api.post("mix", { audio: clip, ...settings }, signal);
      const [result, before, enhanced] = await Promise.all(
        ["identify", "spectrogram", "enhance"].map((route) => about(route, noisy)),
      );
      const after = await about("spectrogram", enhanced);
      showResult(part(".result"), result);
      showSound(part(".noisy"), noisy, before, loudestDb(before));
      showSound(part(".enhanced"), enhanced, after, loudestDb(before));
      part(".outcome").hidden = false;
    });
  }

  onFiles(view, (file) => {
    clip = file;
    part(".result").replaceChildren();
    part(".outcome").hidden = true;
    view.querySelectorAll("audio").forEach((audio) => audio.pause());
    update();
  });
  part(".choices").onchange = update;
  slider.oninput = () => {
    showSetting();
    clearTimeout(settling);
    settling = setTimeout(update, SETTLE_MS);
  };
  showSetting();
}
