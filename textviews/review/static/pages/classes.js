// Add, describe, rename and merge classes.

import { callApi } from "../api.js";
import { NONE, getClassNoun, renderClassName } from "../class-names.js";
import { createField, createForm, formatCount, formatNumber, h, setChildren } from "../dom.js";
import { refreshState, state, watchState } from "../state.js";

const outcome = h("p.outcome", { role: "status" });
const classList = h("section");
const undoContainer = h("div", { id: "last-rename" });
// The element that shows each class's counts, which change without closing an open editor.
const countElements = new Map();

watchState(["classes", "descriptions"], () => classList.isConnected && renderClassList());
watchState(["class_counts"], () => classList.isConnected && renderCounts());
watchState(["last_rename"], renderUndoForm);

const createInput = (name, value, attributes) => h("input", { name, value, dir: "auto", ...attributes });

export function showClassesPage(main) {
  const nameInput = createInput("name", "", { required: true, maxlength: 100, onpaste: addPastedClasses });
  const form = createForm(".line", addClass,
    createField("Name", nameInput),
    createField("Description or keywords", createInput("description")),
    h("button.primary", "Add"));

  async function addClass(fields) {
    setChildren(outcome);
    const name = await callApi("add-class", Object.fromEntries(fields));
    form.reset();
    nameInput.focus();
    await reportChange(`Added “${name}”.`);
  }
  setChildren(outcome);
  renderClassList();
  setChildren(main, h("div.stack",
    h("section",
      h("h2", `Add a ${getClassNoun()}`),
      h("p", "The model learns from names and descriptions too, so use words that the documents use. " +
        "To add many, paste a list into Name, one to a line."),
      form, outcome, undoContainer),
    classList));
  nameInput.focus();
}

async function reportChange(message) {
  await refreshState();
  setChildren(outcome, message).scrollIntoView({ block: "center" });
}

/** Handle a paste with a name on each line, and optionally a tab and a description after it. */
async function addPastedClasses(event) {
  const lines = event.clipboardData.getData("text").split(/[\r\n]+/).filter((line) => line.trim());
  const entries = lines.map((line) => line.trim().split("\t"));
  if (entries.flat().length < 2) return;
  event.preventDefault();
  if (!confirm(`Add ${formatCount(entries.length, "name")}, starting with “${entries[0][0]}”?`)) return;
  const errors = [];
  for (const [name, description = ""] of entries) {
    await callApi("add-class", { name, description }).catch((error) => errors.push(error.message));
  }
  await reportChange([`Added ${formatCount(entries.length - errors.length, "name")}.`, ...new Set(errors)].join(" "));
}

function renderUndoForm() {
  if (!state.last_rename) return setChildren(undoContainer);
  const [action, oldName, newName] = state.last_rename;
  async function undoRename() {
    await callApi("undo-rename", { action });
    await reportChange(`“${oldName}” is back, with its answers.`);
  }
  setChildren(undoContainer, createForm(".line.undo-rename", undoRename,
    h("span.soft", `Last rename or merge: “${oldName}” became “${newName}”.`), h("button", "Undo")));
}

function renderClassList() {
  countElements.clear();
  classList.hidden = !state.classes.length;
  setChildren(classList,
    h("h2", state.is_multilabel ? "Tags" : "Classes"),
    h("ul.rows", { id: "classes" }, state.classes.map((name, index) => renderClass(name, state.descriptions[index]))));
  renderCounts();
}

function renderCounts() {
  for (const { name, labeled, predicted } of state.class_counts) {
    const text = `${formatNumber(labeled)} labelled${predicted ? `, ${formatNumber(predicted)} guessed` : ""}`;
    countElements.get(name)?.replaceChildren(text);
  }
}

function renderClass(name, description) {
  countElements.set(name, h("span.soft"));
  const details = h("details",
    { ontoggle: () => details.children[1] ?? details.append(renderEditor(name, description)) },
    h("summary.row",
      h("span.snippet", h("b", renderClassName(name)), h("bdi.soft.description", description)),
      countElements.get(name),
      h("span.link", "Edit")));
  return h("li", details);
}

function renderEditor(name, description) {
  async function saveClass(fields) {
    const request = {
      name,
      new_name: fields.get("merge_target") || fields.get("name"),
      description: fields.get("description") === description ? null : fields.get("description"),
    };
    // The server decides whether the new name is another class's, and then changes nothing.
    const { name: newName, is_merge, labeled_count } = await callApi("edit-class", request);
    if (!is_merge) return reportChange(`Saved “${newName}”.`);
    if (!confirm(`Merge “${name}” and its ${formatCount(labeled_count, "answer")} into “${newName}”?`)) return;
    await callApi("merge-classes", { name, target: newName });
    await reportChange(`Merged “${name}” into “${newName}”.`);
  }
  const otherNames = [...state.classes, NONE].filter((other) => other !== name);
  return createForm(".line", saveClass,
    createField("Name", createInput("name", name, { required: true, maxlength: 100 })),
    createField("Description or keywords", createInput("description", description)),
    createField("Merge into", h("select", { name: "merge_target" },
      h("option", { value: "" }, "Keep apart"),
      otherNames.map((other) => h("option", { value: other }, other)))),
    h("button.primary", "Save"));
}
