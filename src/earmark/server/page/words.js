// Numbers and messages in plain words.

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
export const signed = (text) => String(text).replace("-", "−");

export function clock(seconds) {
  const whole = Math.round(seconds);
  const pad = (number) => String(number).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}`;
}

export const span = ({ start, end }) => `${clock(start)}–${clock(end)}`;
export const baseName = (path) => path.split(/[/\\]/).at(-1);

const collator = new Intl.Collator(undefined, { sensitivity: "base", numeric: true });
const STROKED = { ø: "o", ł: "l", đ: "d", ß: "ss", ı: "i", ς: "σ" };

/** A comparison for `sort`, without regard to case or accents. */
export const byName = (nameOf) => (a, b) => collator.compare(nameOf(a), nameOf(b));

/** Likewise, for searching. */
export function folded(text) {
  const bare = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return [...bare.toLowerCase()].map((letter) => STROKED[letter] ?? letter).join("");
}

// The service's advice is for programs and commands. This is the same for the page.
const ON_THE_PAGE = [
  [/, or force the enrolment/g, ""],
  [/choose (a channel, )?a range or a voice of its timeline/g, "name its voices in Meeting"],
  [/choose a range in which the person speaks/g, "leave it out"],
  [/choose a time range, or use `timeline` for long recordings/g, "Meeting takes long recordings"],
  [/choose one channel or a part of the clip, or make a timeline/g, "Meeting tells them apart"],
  [/a timeline tells them apart/g, "Meeting tells them apart"],
  [/, or force the new name/g, ", or choose another name"],
  [/`earmark index` scans (it|them again)/g, "whoever runs this service must index the recordings again"],
];

export const plain = (message) => ON_THE_PAGE.reduce((text, change) => text.replace(...change), message);

export function enrolled({ speaker, added, recordings, speech_s, advice }) {
  const held = `${count(recordings, "recording")}, ${duration(speech_s)} of speech`;
  const outcome = added ? "is enrolled" : "had these recordings already";
  return `${speaker} ${outcome}: ${held}.${advice ? ` ${sentence(advice)}` : ""}`;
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
