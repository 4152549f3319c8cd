// The service's routes.

import { askForToken, heldToken, wantsToken } from "./token.js";
import { plain } from "./words.js";

async function request(method, path, { body, signal, headers = {} } = {}) {
  const token = heldToken();
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(path, { method, body, signal, headers }).catch(() => {
    throw failure({ error: "The service does not answer. Is it still running?", code: "unreachable" });
  });
  if (response.status === 401) {
    if (heldToken() !== token || (wantsToken() && (await askForToken(token)))) {
      return request(method, path, { body, signal, headers });
    }
    throw failure({ error: "This service needs its token. Press Token, at the top, to give it.", code: "unauthorized" });
  }
  if (response.status === 204) return null;
  const isJson = response.headers.get("Content-Type") === "application/json";
  if (response.ok) return isJson ? response.json() : response.blob();
  throw failure(isJson ? await response.json() : { error: `The service answered ${response.status}.` });
}

export function failure({ error, code, refused = [] }) {
  return Object.assign(new Error(plain(error)), { code, refused });
}

/** Whether the same request may well succeed later. */
export const isPassing = ({ code }) => ["unreachable", "unauthorized", "busy", "stopping"].includes(code);

const given = (fields) => Object.entries(fields).filter(([, value]) => value !== undefined && value !== "");

export function get(route, parameters = {}, signal) {
  const query = String(new URLSearchParams(given(parameters)));
  return request("GET", `v1/${route}${query && `?${query}`}`, { signal });
}

/** Posts a form. A list repeats its field. */
export function post(route, fields, signal) {
  const body = new FormData();
  for (const [name, values] of given(fields)) {
    for (const value of [values].flat()) body.append(name, value);
  }
  return request("POST", `v1/${route}`, { body, signal });
}

export const remove = (route) => request("DELETE", `v1/${route}`);
export const health = () => request("GET", "health");
export const speaker = (name) => `speakers/${encodeURIComponent(name)}`;

export function rename(name, change) {
  const headers = { "Content-Type": "application/json" };
  return request("PATCH", `v1/${speaker(name)}`, { body: JSON.stringify(change), headers });
}

export function listen(rate) {
  const url = new URL(`v1/listen?rate=${rate}`, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const hex = [...(heldToken() ?? "")].map((letter) => letter.charCodeAt(0).toString(16)).join("");
  return new WebSocket(url, hex ? ["earmark", `token.${hex}`] : ["earmark"]);
}
