// Label the documents that the model selects.

import { AnnotationView } from "../annotation-view.js";
import { DocumentQueue } from "../document-queue.js";
import { formatCount, h, setChildren } from "../dom.js";
import { state, watchState } from "../state.js";

watchState(["classes"], () => {
  if (state.classes.length) document.getElementById("welcome")?.remove();
});

export function showLabelPage(main) {
  const queue = new DocumentQueue({ endpoint: "next" });
  const heading = !state.classes.length && h("section.verdict", { id: "welcome" },
    h("h2", "Start by naming what you see"),
    h("p", state.is_multilabel
      ? "Type each tag of the document below and press Enter, then Enter once more to confirm. "
      : "Type a class for the document below, and press Enter. ",
      "The model learns from each answer, and soon guesses for you. If you have a list already, ",
      h("a", { href: "#classes" }, "enter it first"), "."));
  const renderEnd = () => [
    h("h2", "No document is left to label"),
    queue.skippedRows.size
      ? h("button", { onclick: () => showLabelPage(main) },
        `Go back to ${formatCount(queue.skippedRows.size, "skipped document")}`)
      : h("p", h("a", { href: "#save" }, "Save the result"), "."),
  ];
  setChildren(main, new AnnotationView(queue, { heading, renderEnd }).element);
}
