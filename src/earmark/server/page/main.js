// Shows the view that the address names. Each view's module gives `{ enter(speakers), leave() }`, both optional.

import * as api from "./api.js";
import { Status } from "./status.js";
import enrol from "./views/enrol.js";
import identify from "./views/identify.js";
import meeting from "./views/meeting.js";
import noise from "./views/noise.js";
import speakers from "./views/speakers.js";

const views = new Map(
  Object.entries({ identify, meeting, noise, enrol, speakers }).map(([name, setUp]) => {
    const section = document.querySelector(`[data-view="${name}"]`);
    const status = new Status(section);
    const link = document.querySelector(`nav [href="#${name}"]`);
    return [`#${name}`, { section, status, link, ...setUp(section, status) }];
  }),
);
let current;

async function show(event) {
  current?.leave?.();
  for (const audio of document.querySelectorAll("audio")) audio.pause();
  document.querySelector("dialog")?.close();
  const view = (current = views.get(location.hash) ?? views.get("#identify"));
  for (const each of views.values()) {
    each.section.hidden = each !== view;
    each.link.ariaCurrent = each === view ? "page" : null;
  }
  document.title = `${view.link.textContent} · earmark`;
  if (event) view.section.querySelector("h1").focus();
  try {
    const enrolled = await api.speakers();
    view.section.querySelector(".nobody")?.toggleAttribute("hidden", enrolled.length > 0);
    view.enter?.(enrolled);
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
show();
document.getElementById("engine").textContent = `${(await api.health()).engine} engine`;
