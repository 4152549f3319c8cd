// The service's token, if it wants one. The tab remembers it, and a button in the masthead asks for it again.

import { ask } from "./dialog.js";

const KEY = "earmark-token";
export const tokenButton = document.getElementById("token");
let asking = null;
let declined = false;

export const heldToken = () => sessionStorage.getItem(KEY);
export const wantsToken = () => !declined;

/** Requests that fail together share one question. Resolves to whether a token was given. */
export function askForToken(rejected) {
  tokenButton.hidden = false;
  return (asking ??= ask({
    title: "This service needs its API token",
    text: rejected ? "That token was not accepted." : "It is remembered until you close this tab.",
    field: { label: "Token", type: "password" },
    action: "Continue",
  }).then((token) => {
    [asking, declined] = [null, !token];
    if (token) sessionStorage.setItem(KEY, token.replace(/[^!-~]/g, ""));
    return !declined;
  }));
}

tokenButton.hidden = !heldToken();
