// Write the labelled table, the report and the model.

import { callApi } from "../api.js";
import { createField, createForm, h, setChildren } from "../dom.js";
import { refreshState, state, watchState } from "../state.js";

const outcome = h("div", { id: "saved", role: "status" });
// Created once, so that a save's progress and its error survive a visit to another page.
let section;

watchState(["last_export"], renderLastExport);

export function showSavePage(main) {
  section ??= h("section",
    h("h2", "Save the result"),
    h("p", "This writes every document with its label, a report and the model into a new folder. " +
      "No file is replaced."),
    createForm(".line", exportResults,
      createField("Format of the table", h("select", { name: "suffix" },
        state.formats.map(([suffix, name]) => h("option", { value: suffix }, `${name} (${suffix})`)))),
      h("button.primary", "Save")),
    outcome,
    h("p.footnote", "Your answers need no saving. Each was written, as you gave it, to ",
      h("code", state.log_path), "."));
  setChildren(main, section);
}

async function exportResults(fields) {
  setChildren(outcome, h("p", "Saving…"), h("progress", { "aria-label": "Saving" }));
  try {
    await callApi("export", Object.fromEntries(fields));
  } catch (error) {
    setChildren(outcome);
    throw error;
  }
  await refreshState();
}

function renderLastExport() {
  if (!state.last_export) return;
  const { directory, table_url, report_url, notes } = state.last_export;
  setChildren(outcome,
    h("p.outcome", { "data-kind": "saved" }, "Saved in ", h("code", directory)),
    notes.map((note) => h("p", note)),
    h("p.line",
      h("a.button", { href: table_url, download: true }, "Download the table"),
      h("a.button", { href: report_url, target: "_blank" }, "Open the report")));
}
