// Label a random sample of documents without seeing their predictions.

import { AnnotationView } from "../annotation-view.js";
import { callApi } from "../api.js";
import { DocumentQueue } from "../document-queue.js";
import { createField, createForm, formatCount, formatNumber, h, setChildren } from "../dom.js";
import { refreshState, state, watchState } from "../state.js";

const DEFAULT_SIZE = 100;

let updateProgress = () => {};
watchState(["audit"], () => updateProgress());

export function showAuditPage(main) {
  if (state.audit?.answered_count < state.audit?.size) showAuditQueue(main);
  else showStartForm(main);
}

function showAuditQueue(main) {
  const counter = h("span.soft");
  const progressBar = h("progress", { "aria-label": "Audit" });
  const ending = h("div");
  updateProgress = () => {
    const { answered_count, size } = state.audit;
    progressBar.max = size;
    progressBar.value = answered_count;
    setChildren(counter, `${formatNumber(answered_count)} of ${formatNumber(size)} answered`);
    setChildren(ending, answered_count === size ? renderResult() : [
      h("h2", `${formatCount(size - answered_count, "document")} left`),
      h("p", "One that stays unanswered counts against the model."),
      h("button", { onclick: () => showAuditPage(main) }, "Go back to them"),
    ]);
  };
  updateProgress();
  const heading = h("section.verdict",
    h("div.heading", h("h2", "Audit"), counter),
    h("p", "The model's guess is hidden, so that it cannot sway you."), progressBar);
  const queue = new DocumentQueue({ endpoint: "next-audited" });
  setChildren(main, new AnnotationView(queue, { heading, renderEnd: () => ending }).element);
}

function renderResult() {
  return h("div", { id: "audit-result" }, h("h2", "What the audit found"),
    state.audit.result.map((line) => h("p.plain", line)),
    h("p", h("a", { href: "#save" }, "Save the result"), "."));
}

function showStartForm(main) {
  async function startAudit(fields) {
    await callApi("audit", { size: Number(fields.get("size")) });
    await refreshState();
    if (section.isConnected) showAuditPage(main);
  }
  const section = h("section",
    h("h2", state.audit ? "Start another audit" : "Audit"),
    h("p", "The estimate rests on the labels that you happen to have. In an audit you label " +
      "documents drawn at random, without seeing the guess, which measures how often it is right. " +
      "You can stop and go on later, and the model learns from these answers too."),
    createForm(".line", startAudit,
      createField("Documents to check",
        h("input", { type: "number", name: "size", value: DEFAULT_SIZE, min: 1, required: true })),
      h("button.primary", "Start the audit")));
  updateProgress = () => {};
  setChildren(main, h("div.stack", state.audit && h("section.verdict", renderResult()), section));
}
