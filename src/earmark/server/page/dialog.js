import { element } from "./dom.js";

/** Resolves to the field's text (true if there is no field), or to null if cancelled. */
export function ask({ title, text, field, action, danger = false }) {
  const input =
    field && element("input", { required: true, autocomplete: "off", value: field.value, type: field.type });
  const cancel = element("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const confirm = element(danger ? "button.primary.danger" : "button.primary", { value: "confirmed" }, action);
  const form = element(
    "form.stack",
    { method: "dialog" },
    element("h2", {}, title),
    text && element("p.muted", {}, text),
    field && element("label.field", {}, field.label, input),
    element("div.actions", {}, cancel, confirm),
  );
  const dialog = element("dialog.card", { ariaLabel: title }, form);
  document.body.append(dialog);
  dialog.showModal();
  input?.select();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue ? (input?.value ?? true) : null);
    };
  });
}
