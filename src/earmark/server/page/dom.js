// Elements are only ever built here, from nodes and text, so a name can never become markup.

/** `tag` may carry classes, as in "li.poor". Keys that start with "--" or "data-" become styles and attributes. */
export function element(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  if (classes.length) node.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined) continue;
    if (key.startsWith("--")) node.style.setProperty(key, value);
    else if (key.startsWith("data-")) node.setAttribute(key, value);
    else node[key] = value;
  }
  node.append(...children.filter(Boolean));
  return node;
}

export const COLOURS = 6;

/** The same for a name in every view. */
export function colourOf(name) {
  return [...name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 9973, 0) % COLOURS;
}

/** Without a name, a question mark. */
export function avatar(name, colour = name ? colourOf(name) : undefined) {
  const initial = name?.match(/[\p{L}\p{N}]/u)?.[0].toUpperCase() ?? "?";
  return element("span.avatar", { ariaHidden: "true", "data-colour": colour }, initial);
}

export function caption(title, detail) {
  return element("span.grow", {}, element("strong", { dir: "auto" }, title), element("small", {}, detail));
}

export function smallButton(text, onclick, ariaLabel) {
  return element("button.small", { type: "button", onclick, ariaLabel }, text);
}

/** Gives an <audio> element a new sound, or none, and frees the last one. */
export function setSound(audio, blob) {
  URL.revokeObjectURL(audio.src);
  audio.hidden = !blob;
  if (blob) audio.src = URL.createObjectURL(blob);
  else audio.pause();
}
