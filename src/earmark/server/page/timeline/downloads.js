// Saves a timeline in any format, and puts its names into a transcript.

import * as api from "../api.js";
import { element } from "../dom.js";

const ENDINGS = { json: "jsonl", audacity: "txt" };

/** `shown()` gives the timeline's `{ id, file }`. Returns `{ refresh(), forget() }`, for the transcript. */
export function setUpDownloads(root, status, shown) {
  const part = (selector) => root.querySelector(selector);
  const exported = (fields) => api.post(`timelines/${shown().id}/export`, fields);
  let transcript;

  async function download(fields, ending) {
    try {
      const href = URL.createObjectURL(await exported(fields));
      element("a", { href, download: `${shown().file.replace(/\.[^.]*$/, "")}${ending}` }).click();
      setTimeout(URL.revokeObjectURL, 60_000, href);
    } catch (error) {
      status.fail(error);
    }
  }

  async function showTranscript(offered) {
    part(".words").textContent = offered ? await (await exported({ transcript: offered, format: "txt" })).text() : "";
    part(".named").hidden = !(transcript = offered);
  }

  part(".save-timeline").onclick = () => {
    const [format, summary] = part(".timeline-format").value.split(" ");
    download({ format, summary: Boolean(summary) }, `${summary ? "-talk-times" : ""}.${ENDINGS[format] ?? format}`);
  };
  part(".save-transcript").onclick = () => {
    const format = part(".transcript-format").value;
    download({ format, transcript }, `-named.${format}`);
  };
  part(".transcript input").onchange = async ({ target }) => {
    const [file] = target.files;
    target.value = "";
    // A copy, since the browser refuses a file that has changed on the disk.
    const copy = file && new File([await file.arrayBuffer()], file.name);
    if (copy) status.during("Naming the transcript…", () => showTranscript(copy));
  };
  return { refresh: () => showTranscript(transcript), forget: () => showTranscript() };
}
