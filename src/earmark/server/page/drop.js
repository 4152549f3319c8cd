// A view's drop zone: an invisible file input on top of it takes clicks and keys. A dropped folder gives its files.

const MOST_FILES = 200;

/** `receive(...files)` gets at least one. */
export function onFiles(view, status, receive) {
  const zone = view.querySelector(".drop");
  const input = zone.querySelector("input");

  function take(files) {
    const most = input.multiple ? MOST_FILES : 1;
    if (!files.length) return status.show("error", "There are no files in what was dropped.");
    if (files.length > most) {
      return status.show("error", most > 1 ? `Drop at most ${most} files at a time.` : "Drop one file at a time here.");
    }
    receive(...files);
  }

  input.ondragenter = () => zone.classList.add("over");
  input.ondragleave = () => zone.classList.remove("over");
  input.ondragover = (event) => event.preventDefault();
  input.ondrop = (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    if (input.matches(":disabled")) return;
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => (item.webkitGetAsEntry()?.isDirectory ? item.webkitGetAsEntry() : item.getAsFile()));
    Promise.all(found.map((each) => (each instanceof File ? each : filesIn(each)))).then(
      (files) => take(files.flat()),
      () => status.show("error", "The browser could not read that folder."),
    );
  };
  input.onchange = () => {
    const files = [...input.files];
    input.value = ""; // or choosing the same file again would do nothing
    if (files.length) take(files);
  };
}

/** Shrinks the zone to a line that names what it holds, or restores it. */
export function showHeld(view, name) {
  const zone = view.querySelector(".drop");
  zone.classList.toggle("filled", Boolean(name));
  const texts = [name, name && "Drop or choose another"];
  zone.querySelectorAll("strong, span").forEach((line, index) => {
    line.dataset.resting ??= line.textContent;
    line.textContent = texts[index] || line.dataset.resting;
  });
}

async function filesIn(folder) {
  const [reader, files] = [folder.createReader(), []];
  for (let entries; (entries = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
    for (const entry of entries.filter((each) => !each.name.startsWith("."))) {
      if (files.length > MOST_FILES) return files;
      files.push(...(entry.isFile ? [await new Promise((...settle) => entry.file(...settle))] : await filesIn(entry)));
    }
  }
  return files.sort((a, b) => a.name.localeCompare(b.name));
}

// A file that misses the zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
