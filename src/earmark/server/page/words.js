// Numbers in plain words.

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
export const signed = (text) => String(text).replace("-", "−");

export function clock(seconds) {
  const whole = Math.round(seconds);
  const pad = (number) => String(number).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}`;
}

export function duration(seconds) {
  return seconds < 90 ? `${seconds.toFixed(seconds < 10 ? 1 : 0)} s` : `${Math.round(seconds / 60)} min`;
}

/** What a likelihood ratio says. */
export function odds(llr) {
  const ratio = Math.exp(llr);
  if (ratio >= 1e6) return "over a million times";
  return `about ${Number(ratio.toPrecision(ratio < 10 ? 2 : 1)).toLocaleString("en")} times`;
}

const noisiness = (snr_db) =>
  snr_db >= 20 ? "Clean" : snr_db >= 10 ? "Some noise" : snr_db >= 3 ? "Noisy" : "Very noisy";

export function summary({ speech_s, snr_db }) {
  return speech_s ? `${duration(speech_s)} of speech · ${noisiness(snr_db)}` : "No speech";
}

/** Remarks on a clip, each `{ text, poor }`. */
export function remarks({ speech_s, snr_db, bandwidth_hz, clipping, several_voices }) {
  const narrow = bandwidth_hz < 4500;
  return [
    { text: `${speech_s < 1.5 ? "Only " : ""}${duration(speech_s)} of speech`, poor: speech_s < 1.5 },
    { text: `${noisiness(snr_db)} (about ${signed(Math.round(snr_db))} dB SNR)`, poor: snr_db < 10 },
    { text: narrow ? "Telephone-like sound" : "Full-range sound", poor: narrow },
    clipping > 0.005 && { text: "Distorted: recorded too loud", poor: true },
    several_voices && { text: "Several voices: try Meeting", poor: true },
  ].filter(Boolean);
}
