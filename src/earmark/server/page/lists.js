// A list that may be long: a filter, the first matches, and a line about the rest.

import { folded } from "./words.js";

const SHOWN = 100;
const FILTER_FROM = 8;

/** `root` holds a .filter, an .items and a .more. */
export function showFiltered(root, items, textOf, render) {
  const [filter, more] = [root.querySelector(".filter"), root.querySelector(".more")];
  const wanted = folded(filter.value.trim());
  const found = items.filter((each) => folded(textOf(each)).includes(wanted));
  filter.hidden = items.length < FILTER_FROM && !filter.value;
  root.querySelector(".items").replaceChildren(...found.slice(0, SHOWN).map(render));
  more.hidden = found.length ? found.length <= SHOWN : !items.length;
  more.textContent = found.length ? `${found.length - SHOWN} more: search to find them.` : "Nothing matches.";
}
