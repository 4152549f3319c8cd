// A view's drop zone: an invisible file input on top of it takes clicks, keys and dropped files alike.

export function onFiles(view, receive) {
  const zone = view.querySelector(".drop");
  const input = zone.querySelector("input");
  input.ondragenter = () => zone.classList.add("over");
  input.ondragleave = input.ondrop = () => zone.classList.remove("over");
  input.onchange = () => {
    const files = [...input.files];
    input.value = ""; // or choosing the same file again would do nothing
    if (!files.length) return;
    if (!input.multiple) {
      zone.classList.add("filled");
      zone.querySelector("strong").textContent = files[0].name;
      zone.querySelector("span").textContent = "Drop or choose another";
    }
    receive(...files);
  };
}

// A file that misses the zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.target.closest?.(".drop") || event.preventDefault());
}
