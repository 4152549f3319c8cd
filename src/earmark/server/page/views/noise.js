import * as api from "../api.js";
import { cleanness } from "../cleanness.js";
import { setSound } from "../dom.js";
import { onFiles, showHeld } from "../drop.js";
import { drawSpectrogram, loudestDb } from "../pictures.js";
import { showResult } from "../result.js";
import { signed } from "../words.js";

const SETTLE_MS = 150;
const CLEAN_DB = 60;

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
      const kind = part('[name="kind"]:checked').value;
      const mix = (snr_db) => api.post("mix", { audio: clip, snr_db, kind }, signal);
      try {
        const [noisy, clean] = await Promise.all([slider.value, CLEAN_DB].map(mix));
        const [result, before, enhanced] = await Promise.all(
          ["identify", "spectrogram", "enhance"].map((route) => about(route, noisy)),
        );
        const gain_db = (await cleanness(enhanced, clean)) - (await cleanness(noisy, clean));
        const after = await about("spectrogram", enhanced);
        showResult(part(".result"), result);
        showSound(part(".noisy"), noisy, before, loudestDb(before));
        showSound(part(".enhanced"), enhanced, after, loudestDb(before));
        showGain(gain_db);
        part(".outcome").hidden = false;
      } catch (error) {
        if (!signal.aborted) clear(); // what is on show belongs to another setting
        throw error;
      }
    });
  }

  function showGain(gain_db) {
    const verdict = part(".enhanced figcaption span");
    verdict.classList.toggle("poor", !(gain_db >= 1));
    verdict.textContent =
      gain_db >= 1 ? `${Math.round(gain_db)} dB cleaner, for listening only` : "Not cleaner: it helps in loud, steady noise";
  }

  function clear() {
    part(".result").replaceChildren();
    part(".outcome").hidden = true;
    view.querySelectorAll("audio").forEach((audio) => audio.pause());
  }

  onFiles(view, status, (file) => {
    clip = file;
    showHeld(view, file.name);
    clear();
    update();
  });
  part(".choices").onchange = update;
  slider.oninput = () => {
    showSetting();
    clearTimeout(settling);
    settling = setTimeout(update, SETTLE_MS);
  };
  showSetting();
  return { enter: update };
}
