// The service's routes. If it wants a token, the user is asked once, and the tab remembers it.

import { ask } from "./dialog.js";

const TOKEN_KEY = "earmark-token";
let askingForToken = null;

async function askForToken(rejected) {
  const token = await ask({
    title: "This service needs its API token",
    text: rejected ? "That token was not accepted." : "It is remembered until you close this tab.",
    field: { label: "Token", type: "password" },
    action: "Continue",
  });
  askingForToken = null;
  if (token) sessionStorage.setItem(TOKEN_KEY, token.replace(/[^!-~]/g, ""));
  return token;
}

async function request(method, path, { body, signal, headers = {} } = {}) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(path, { method, body, signal, headers }).catch(() => {
    throw new Error("The service does not answer. Is it still running?");
  });
  if (response.status === 401 && (await (askingForToken ??= askForToken(token)))) {
    return request(method, path, { body, signal, headers });
  }
  if (response.status === 204) return null;
  const isJson = response.headers.get("Content-Type") === "application/json";
  if (response.ok) return isJson ? response.json() : response.blob();
  throw failure(isJson ? await response.json() : { error: `The service answered ${response.status}.` });
}

export function failure({ error, code }) {
  return Object.assign(new Error(error), { code });
}

/** Posts a form to /v1/`route`. A list repeats its field. */
export function post(route, fields, signal) {
  const body = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) body.append(name, value);
  }
  return request("POST", `v1/${route}`, { body, signal });
}

const speaker = (name) => `speakers/${encodeURIComponent(name)}`;

export const health = () => request("GET", "health");
export const speakers = () => request("GET", "v1/speakers");
export const recordings = (name) => request("GET", `v1/${speaker(name)}`);
export const enrol = (name, fields) => post(speaker(name), fields);
export const forget = (name) => request("DELETE", `v1/${speaker(name)}`);
export const recording = (id) => request("GET", `v1/recordings/${id}`);
export const dropRecording = (id) => request("DELETE", `v1/recordings/${id}`);

export function rename(name, newName) {
  const headers = { "Content-Type": "application/json" };
  return request("PATCH", `v1/${speaker(name)}`, { body: JSON.stringify({ name: newName }), headers });
}

export function listen(rate) {
  const url = new URL(`v1/listen?rate=${rate}`, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const token = sessionStorage.getItem(TOKEN_KEY);
  const hex = token && [...token].map((letter) => letter.charCodeAt(0).toString(16)).join("");
  return new WebSocket(url, hex ? ["earmark", `token.${hex}`] : ["earmark"]);
}
