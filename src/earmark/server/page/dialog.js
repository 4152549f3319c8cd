import { element } from "./dom.js";

/**
 * Asks, then does `run(answer, insisted)` while the dialog stays open, so that a refusal shows beside what was typed.
 * The answer is the text of `field`, or the value of one of `choices`, given as [value, text].
 * `insist(error)` may name a second button for that error. Resolves to what `run` gave, or to null if cancelled.
 */
export function ask({ title, text, field, choices, action, danger = false, run = (answer) => answer, insist }) {
  const input = choices
    ? element("select", {}, ...choices.map(([value, label]) => new Option(label, value)))
    : field && element("input", { required: true, autocomplete: "off", value: field.value, type: field.type });
  const cancel = element("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const anyway = element("button", { type: "button", hidden: true, onclick: () => submit(true) });
  const confirm = element(danger ? "button.primary.danger" : "button.primary", {}, action);
  const line = element("p.status", { role: "alert" });
  const controls = element(
    "fieldset.stack",
    {},
    input && element("label.field", {}, field.label, input),
    line,
    element("div.actions", {}, cancel, anyway, confirm),
  );
  const form = element("form.stack", {}, element("h2", {}, title), text && element("p.muted", {}, text), controls);
  const dialog = element("dialog.card", { ariaLabel: title }, form);
  let outcome = null;

  function show(state, message = "") {
    [line.dataset.state, line.textContent, controls.disabled] = [state, message, state === "busy"];
  }

  async function submit(insisted) {
    show("busy", "One moment…");
    try {
      outcome = (await run(input?.value ?? true, insisted)) ?? true;
      dialog.close();
    } catch (error) {
      show("error", error.message);
      anyway.textContent = insist?.(error) || "";
      anyway.hidden = !anyway.textContent;
      (input ?? confirm).focus();
    }
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    submit(false);
  };
  form.oninput = () => (anyway.hidden = true);
  dialog.oncancel = () => !controls.disabled;
  document.body.append(dialog);
  dialog.showModal();
  input?.select?.();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(outcome);
    };
  });
}

/** Enrols with `enrol({ name, force })`, and resolves to the enrolment. */
export function askName(label, enrol) {
  return ask({
    title: `Who is ${label}?`,
    text: "About a minute of their clearest speech will be enrolled, and kept in the store. Listen to them first.",
    field: { label: "Name" },
    action: "Enrol",
    run: (name, force) => enrol({ name, force }),
    insist: (error) => error.code === "enrolment_refused" && "Enrol anyway",
  });
}
