// The view in which the documents of a queue are labelled, one at a time.

import { canUndo } from "./actions.js";
import { fetchDocument } from "./api.js";
import { NONE, renderClassNames } from "./class-names.js";
import { ClassPicker } from "./class-picker.js";
import { DocumentQueue } from "./document-queue.js";
import { renderDocument, renderExamples, renderPrediction } from "./document-view.js";
import { h, ignoreDoubleClick, setChildren } from "./dom.js";
import { KeyboardHandler } from "./keyboard.js";
import { NoteEditor } from "./note-editor.js";
import { state, watchState } from "./state.js";

const STATUS_TEXTS = {
  saving: "Saving ", saved: "Saved ", skipped: "Skipped", undoing: "Undoing", undone: "Undone",
  failed: "Not saved",
};
const KEY_SYMBOLS = { ArrowLeft: "←", ArrowRight: "→", Delete: "Del" };

let latestView = null;
const getActiveView = () => (latestView?.element.isConnected ? latestView : null);
addEventListener("keydown", (event) => getActiveView()?.keyboard.handleKeydown(event));
addEventListener("beforeunload", (event) => getActiveView()?.hasUnsavedNote && event.preventDefault());
watchState(["classes", "descriptions"], () => getActiveView()?.picker.updateClasses());
watchState(["model_version", "classes", "labeled_count"], () => getActiveView()?.queue.refill());
watchState(["model_version"], () => getActiveView()?.loadPrediction());

export class AnnotationView {
  #document;
  #renderEnd;
  #onleave;
  #content = h("div.document");
  #examples = h("div");
  #buttons = h("div.actions");
  #status = h("p.outcome", { id: "outcome", role: "status" });
  #hint = h("p.warning", { id: "hint", role: "status" });
  #noteEditor = new NoteEditor(() => {
    this.keyboard.handleDocumentChange(); // so that a double Enter does not accept the prediction
    this.#focusDocument();
  });

  /** `renderEnd()` returns what follows the last document. `onleave()` is called on Escape. */
  constructor(queue, { heading, renderEnd, onleave }) {
    this.queue = queue;
    this.#renderEnd = renderEnd;
    this.#onleave = onleave;
    this.picker = new ClassPicker({
      onanswer: (labels, newClasses) => queue.saveAnswer(labels, newClasses),
      onrevert: (digitCount, name) => this.keyboard.revertDigitShortcuts(digitCount, name),
    });
    this.keyboard = new KeyboardHandler(queue, this.picker, this);
    this.element = h("div.stack", { onclick: () => this.keyboard.clearDigitHistory() },
      h("div.viewport-fit",
        heading,
        h("section.annotation", this.#content, this.#noteEditor.element, this.picker.element,
          this.#buttons, h("div.status-line", this.#status, this.#hint))),
      this.#examples);
    latestView = this;
    queue.onchange = () => this.#render();
    this.#render();
    queue.refill();
  }

  get hasUnsavedNote() {
    return this.#noteEditor.isEdited;
  }

  showHint(message) {
    this.#hint.textContent = message;
  }

  /** Return the commands that apply now. Those with a `title` also have a button. */
  getCommands() {
    const { queue, picker } = this;
    const { current } = queue;
    const { defaultLabels } = picker;
    const acceptTitle = state.is_multilabel ? "Confirm" : current?.labels.length ? "Keep" : "Accept";
    const createAnswerCommand = (title, key, labels) =>
      ({ title, key, savesLabel: true, run: () => picker.submitLabels(labels) });
    // The button acts like its key, so it must not save the default labels in place of a query.
    const accept = () => (picker.query ? this.keyboard.submitQuery() : picker.submitLabels(picker.defaultLabels));
    return [
      current && defaultLabels.length > 0 && { title: acceptTitle, key: "Enter", savesLabel: true, run: accept },
      current && createAnswerCommand(state.is_multilabel ? "No tag" : "None of these", "0", [NONE]),
      current?.is_removable && createAnswerCommand("Remove the answer", "Delete", []),
      current && { title: "Skip", key: "ArrowRight", run: () => queue.skipDocument() },
      { title: "Undo", key: "ArrowLeft", isDisabled: !canUndo(), run: () => queue.undoAction() },
      current && { title: "Note", key: "F2", run: () => this.#noteEditor.open() },
      this.#onleave && { key: "Escape", run: this.#onleave },
    ].filter(Boolean);
  }

  /**
   * Show the first prediction for a document that was displayed without one. The order of the
   * classes, the query's highlight and the selected tags stay as they are.
   */
  async loadPrediction() {
    const displayed = this.#document;
    if (!displayed || displayed.prediction || displayed.reason === "audit") return;
    const latest = await fetchDocument(displayed.row);
    if (!latest?.prediction || displayed.prediction || displayed !== this.#document) return;
    displayed.prediction = latest.prediction;
    const { scrollTop } = this.#getArticle();
    const hadFocus = this.#getArticle() === document.activeElement;
    this.#renderContent();
    this.#getArticle().scrollTop = scrollTop;
    if (hadFocus) this.#focusDocument();
    this.picker.render();
    this.#renderFooter();
  }

  #getArticle() {
    return this.#content.querySelector("article");
  }

  #focusDocument() {
    (this.picker.query ? this.picker.input : this.#getArticle())?.focus({ preventScroll: true });
  }

  #render() {
    const { current, isFinished } = this.queue;
    const hasChanged = current !== this.#document;
    this.#document = current;
    if (hasChanged || !current) this.#renderContent();
    this.picker.element.hidden = !current && isFinished;
    if (hasChanged) {
      this.picker.setDocument(current);
      this.#noteEditor.setDocument(current);
      this.keyboard.handleDocumentChange();
      if (!this.picker.query) this.showHint("");
      this.#focusDocument();
    }
    this.#renderFooter();
  }

  #renderContent() {
    const { current, isFinished } = this.queue;
    if (current) setChildren(this.#content, renderDocument(current), renderPrediction(current));
    else setChildren(this.#content, isFinished ? this.#renderEnd() : h("p", "Fetching a document…"));
    setChildren(this.#examples, current && renderExamples(current));
  }

  #renderFooter() {
    const commands = this.getCommands().filter(({ title }) => title);
    setChildren(this.#buttons, commands.map(({ title, key, run, isDisabled }) =>
      h(`button.${key === "Enter" ? "primary" : "quiet"}`,
        { type: "button", onclick: ignoreDoubleClick(run), disabled: isDisabled, "aria-keyshortcuts": key },
        h("kbd", { "aria-hidden": "true" }, KEY_SYMBOLS[key] ?? key), title)));
    const { kind = "", labels } = this.queue.status ?? {};
    this.#status.dataset.kind = kind;
    setChildren(this.#status, STATUS_TEXTS[kind],
      labels && (labels.length ? renderClassNames(labels) : "without a label"));
  }
}

/** Label the `rows` of a list in turn, and return their queue. Going back shows the list's page. */
export function openRows(main, rows, title) {
  // With a history entry of its own, the browser's Back button returns to the list too.
  history.pushState(null, "");
  let hasLeft = false;
  function goBack() {
    if (!hasLeft) history.back();
    hasLeft = true;
  }
  const queue = new DocumentQueue({ rows });
  const view = new AnnotationView(queue, {
    heading: h("div.heading", h("h2", title),
      h("button.quiet", { type: "button", onclick: goBack }, h("kbd", "Esc"), "Back")),
    renderEnd: () => [h("h2", "That was the last of this list"), h("p", "Go back for more.")],
    onleave: goBack,
  });
  setChildren(main, view.element);
  scrollTo(0, 0);
  return queue;
}
