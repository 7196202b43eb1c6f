// The note on the displayed document.

import { reportWriteError, saveNote } from "./actions.js";
import { h } from "./dom.js";

export class NoteEditor {
  #document = null;
  #isEdited = false;
  #onclose;
  #status = h("span.soft", { role: "status" });
  #input = h("input", {
    id: "note", dir: "auto", autocomplete: "off", maxlength: 2000,
    oninput: () => {
      this.#isEdited = true;
      this.#status.textContent = "Enter saves it";
    },
    onblur: () => this.#saveChanges(),
    onkeydown: (event) => this.#handleKeydown(event),
  });
  element = h("div.note-editor", { hidden: true }, h("label", { for: "note" }, "Note"), this.#input, this.#status);

  /** `onclose()` is called when the user leaves the field with Enter or Escape. */
  constructor(onclose) {
    this.#onclose = onclose;
  }

  /** Show the note of `newDocument`, after saving any edit of the previous document's. */
  setDocument(newDocument) {
    this.#saveChanges();
    this.#document = newDocument;
    this.#input.value = newDocument?.note ?? "";
    this.#status.textContent = "";
    this.element.hidden = !this.#input.value;
  }

  /** Whether the field has changes that have not been sent yet. */
  get isEdited() {
    return this.#isEdited;
  }

  open() {
    this.element.hidden = false;
    this.#input.focus();
  }

  #handleKeydown(event) {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Escape") {
      this.#input.value = this.#document.note;
      this.#isEdited = false;
      this.#status.textContent = "";
    }
    // After a failed write, Enter retries it.
    this.#isEdited ||= this.#input.value !== this.#document.note;
    this.#saveChanges();
    this.#onclose();
    this.element.hidden = !this.#input.value;
  }

  async #saveChanges() {
    const noteDocument = this.#document;
    const text = this.#input.value;
    if (!this.#isEdited) return;
    this.#isEdited = false;
    let status = "Saved";
    try {
      await saveNote(noteDocument, text);
    } catch (error) {
      reportWriteError(`Your note on ${noteDocument.id}, “${text}”, was not saved.`, error);
      status = "Not saved";
    }
    if (noteDocument === this.#document) this.#status.textContent = status;
  }
}
