// Waveforms and spectrograms, from outlines that the service computes.

import { element } from "./dom.js";
import { clock } from "./words.js";

const SPECTROGRAM_RANGE_DB = 60;
const SPECTROGRAM_COLOURS = [
  [10, 18, 24],
  [16, 52, 70],
  [15, 118, 110],
  [122, 196, 132],
  [253, 240, 176],
];
const TICKS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];

function svg(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export function waveform({ peaks }) {
  const heights = peaks.map((peak) => Math.max(peak ** 0.7, 0.008).toFixed(3));
  const side = (sign) => heights.map((height, index) => `${index + 0.5},${sign * height}`);
  const picture = svg("svg", { viewBox: `0 -1 ${peaks.length} 2`, preserveAspectRatio: "none", "aria-hidden": true });
  picture.append(svg("path", { d: `M${[...side(-1), ...side(1).reverse()].join(" ")}Z` }));
  return picture;
}

/** For a picture that is `zoom` times as wide as its frame. */
export function timeTicks(duration_s, zoom) {
  const step = TICKS_S.find((each) => duration_s / zoom / each <= 6) ?? TICKS_S.at(-1);
  return Array.from({ length: Math.ceil(((1 - 0.06 / zoom) * duration_s) / step) }, (_, index) => {
    const tick = element("span", {}, clock(index * step));
    tick.style.left = `${(100 * index * step) / duration_s}%`;
    return tick;
  });
}

export const loudestDb = ({ levels_db }) => Math.max(...levels_db.map((column) => Math.max(...column)));

/** Pictures that share `top_db` can be compared. */
export function drawSpectrogram(canvas, { levels_db }, top_db) {
  const [width, height] = [levels_db.length, levels_db[0].length];
  const image = new ImageData(width, height);
  levels_db.forEach((column, x) =>
    column.forEach((level, band) => {
      const colour = shade(1 + (level - top_db) / SPECTROGRAM_RANGE_DB);
      image.data.set([...colour, 255], 4 * ((height - 1 - band) * width + x));
    }),
  );
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(image, 0, 0);
}

function shade(share) {
  const position = Math.min(Math.max(share, 0), 0.999) * (SPECTROGRAM_COLOURS.length - 1);
  const [low, high] = SPECTROGRAM_COLOURS.slice(Math.floor(position));
  return low.map((value, channel) => value + (high[channel] - value) * (position % 1));
}
