// Shows the view that the address names, as in #library/file-3.
// Each view's module gives `{ enter(speakers, place), leave() }`, both optional.

import * as api from "./api.js";
import { Status } from "./status.js";
import { askForToken, tokenButton } from "./token.js";
import enrol from "./views/enrol.js";
import identify from "./views/identify.js";
import library from "./views/library.js";
import meeting from "./views/meeting.js";
import noise from "./views/noise.js";
import speakers from "./views/speakers.js";
import { byName } from "./words.js";

const views = new Map(
  Object.entries({ identify, meeting, library, noise, enrol, speakers }).map(([name, setUp]) => {
    const section = document.querySelector(`[data-view="${name}"]`);
    const status = new Status(section);
    const link = document.querySelector(`nav [href="#${name}"]`);
    return [`#${name}`, { section, status, link, ...setUp(section, status) }];
  }),
);
let current;

function show(event) {
  current?.leave?.();
  for (const audio of document.querySelectorAll("audio")) audio.pause();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  current = views.get(location.hash.split("/")[0]) ?? views.get("#identify");
  for (const each of views.values()) {
    each.section.hidden = each !== current;
    each.link.ariaCurrent = each === current ? "page" : null;
  }
  document.title = `${current.link.textContent} · earmark`;
  if (event) current.section.querySelector("h1").focus();
  current.status.settle();
  refresh();
}

/** Anyone may have been enrolled or forgotten meanwhile, and the service may be back. */
async function refresh() {
  const [view, address] = [current, location.hash];
  try {
    const [enrolled, { engine }] = await Promise.all([api.get("speakers"), api.health()]);
    if (location.hash !== address) return;
    document.getElementById("engine").textContent = `${engine} engine`;
    view.section.querySelector(".nobody")?.toggleAttribute("hidden", enrolled.length > 0);
    view.status.recover();
    view.enter?.(enrolled.sort(byName((each) => each.speaker)), address.split("/")[1]);
  } catch (error) {
    view.status.fail(error);
  }
}

// One sound at a time.
addEventListener(
  "play",
  ({ target }) => document.querySelectorAll("audio").forEach((audio) => audio === target || audio.pause()),
  true,
);
addEventListener("hashchange", show);
document.addEventListener("visibilitychange", () => document.hidden || document.querySelector("dialog") || refresh());
tokenButton.onclick = async () => (await askForToken()) && refresh();
show();
