// Keyboard input in the annotation view.
//
// No character is dropped: whatever is not a shortcut goes into the query box. A shortcut saves a
// label only after the document has been displayed for long enough to be seen.

import { getClassNoun } from "./class-names.js";
import { DigitHistory } from "./digit-history.js";
import { state } from "./state.js";

// Keystrokes closer together than this are one word or a double press, and not two decisions.
const MIN_DECISION_MS = 300;
// A document that returns after a failed write is unexpected, and takes longer to notice.
const FAILURE_DELAY_MS = 1000;

export class KeyboardHandler {
  #queue;
  #picker;
  #view;
  // The time from which a shortcut may save a label.
  #readyTime = Infinity;
  // Whether the query was begun for another document than the displayed one.
  #isQueryStale = false;
  #digitHistory = new DigitHistory();
  #hadDocument = false;

  /** `view` has `getCommands()`, which lists the other shortcuts, and `showHint(message)`. */
  constructor(queue, picker, view) {
    this.#queue = queue;
    this.#picker = picker;
    this.#view = view;
    picker.input.addEventListener("input", (event) => this.#handleInput(event));
    picker.input.addEventListener("compositionend", (event) => this.#handleInput(event));
    picker.input.addEventListener("click", () => (picker.isTextMode = true));
  }

  handleDocumentChange() {
    const { current, status } = this.#queue;
    const delay = status?.kind === "failed" ? FAILURE_DELAY_MS : MIN_DECISION_MS;
    this.#readyTime = current ? performance.now() + delay : Infinity;
    this.#isQueryStale ||= this.#hadDocument && Boolean(this.#picker.query);
    this.#hadDocument = Boolean(current);
    if (status?.kind === "failed") this.clearDigitHistory();
  }

  /** Call after any action other than a digit shortcut, because an undo would revert that instead. */
  clearDigitHistory() {
    this.#digitHistory.clear();
    this.#picker.clearDigitPrefixes();
  }

  /** Revert the last `digitCount` digit shortcuts, and replace the query with `name`. */
  revertDigitShortcuts(digitCount, name) {
    const shortcuts = this.#digitHistory.shortcuts.splice(-digitCount);
    const answerCount = shortcuts.filter(({ isTagToggle }) => !isTagToggle).length;
    this.#picker.setQuery("");
    // An undo displays the earlier document with its initial tags, so it reverts the toggles too.
    if (!answerCount) shortcuts.forEach(({ digit }) => this.#picker.chooseNumber(digit));
    for (let index = 0; index < answerCount; index++) this.#queue.undoAction();
    this.#picker.setQuery(name, { isTextMode: true });
    this.#picker.input.focus();
    this.#isQueryStale = false;
  }

  handleKeydown(event) {
    const { target, ctrlKey, metaKey, altKey } = event;
    const isOtherField = target.matches("input, textarea") && target !== this.#picker.input;
    if (event.defaultPrevented || event.isComposing || isOtherField) return;
    if (event.key === "Enter" && target.matches("a, button")) return;
    const isUndo = (ctrlKey || metaKey) && event.key === "z" && !this.#picker.query;
    if ((ctrlKey || metaKey || altKey) && !isUndo && !event.getModifierState("AltGraph")) return;

    const key = isUndo ? "ArrowLeft" : event.key.normalize("NFKC");
    if (this.#picker.query) this.#handleQueryKey(key, event);
    else if (/^(\S|Process|Dead)$/u.test(key)) this.#handleFirstCharacter(key, event);
    else this.#handleCommandKey(key, event);
  }

  #handleQueryKey(key, event) {
    if (key === "Tab" || key === "Shift") return;
    const picker = this.#picker;
    picker.input.focus();
    if (key === "ArrowDown") picker.moveHighlight(1);
    else if (key === "ArrowUp") picker.moveHighlight(-1);
    else if (key === "Escape") this.#clearQuery();
    else if (key === "Enter") event.repeat || this.submitQuery();
    else return;
    event.preventDefault();
  }

  submitQuery() {
    const picker = this.#picker;
    const text = picker.input.value.trim();
    if (!this.#queue.current || this.#isQueryStale) {
      this.#view.showHint(`“${text}” is not saved yet. Check the document, then press Enter again.`);
    } else if (picker.chooseHighlighted()) {
      this.clearDigitHistory();
      return this.#view.showHint(picker.query ? `Press Enter to choose “${picker.input.value}”.` : "");
    } else if (picker.hasPrefixedOptions) {
      this.#view.showHint("Did the name begin with the digit before it? Choose with ↓ and Enter.");
    } else {
      this.#view.showHint(`Did you mean an existing ${getClassNoun()}? Choose with ↓ and Enter.`);
    }
    this.#isQueryStale = false;
    // If the user types on regardless, the next word replaces this one.
    picker.input.select();
  }

  #clearQuery() {
    this.#picker.setQuery("");
    this.#isQueryStale = false;
    this.#view.showHint("");
  }

  #handleFirstCharacter(key, event) {
    const picker = this.#picker;
    const history = this.#digitHistory;
    const time = event.timeStamp;
    if (event.repeat) return event.preventDefault();
    this.#isQueryStale = false;
    if (key === "/" && !picker.isTextMode) {
      picker.isTextMode = true;
      history.clear();
      event.preventDefault();
    } else if (this.#continuesLastDigit(key, time)) {
      const { text, isTagToggle } = history.shortcuts.at(-1);
      this.revertDigitShortcuts(1, text);
      this.#isQueryStale = !isTagToggle;
      if (!history.isRecent(time)) history.clear();
    } else if (this.#runDigitShortcut(key, time)) {
      return event.preventDefault();
    }
    picker.setDigitPrefixes(history.getPrefixes(), { isRecent: history.isRecent(time) });
    picker.input.focus();
  }

  /** Return whether `key` follows a digit shortcut so closely that both begin a name, as in "2fa". */
  #continuesLastDigit(key, time) {
    const shortcut = this.#digitHistory.shortcuts.at(-1);
    if (!shortcut || time - shortcut.time >= MIN_DECISION_MS) return false;
    // Several tags are toggled in quick succession.
    return !(shortcut.isTagToggle && /^\d$/.test(key));
  }

  #runDigitShortcut(digit, time) {
    const picker = this.#picker;
    const isShortcut = /^\d$/.test(digit) && time >= this.#readyTime &&
      !picker.isTextMode && !picker.isAmbiguousDigit(digit);
    if (!isShortcut || !picker.chooseNumber(digit)) return false;
    this.#digitHistory.addDigit(digit, time, state.is_multilabel && digit !== "0");
    return true;
  }

  #handleCommandKey(key, event) {
    if (key === "Escape" && this.#picker.isTextMode) return this.#clearQuery();
    if (key === " ") return this.#digitHistory.addSpace(event.timeStamp);
    const command = this.#view.getCommands().find((candidate) => candidate.key === key);
    if (!command) return;
    event.preventDefault();
    if (event.repeat) return;
    this.clearDigitHistory();
    if (command.savesLabel && event.timeStamp < this.#readyTime) {
      this.#view.showHint(`${key} was ignored, because this document had only just appeared.`);
      this.#readyTime = Math.max(this.#readyTime, event.timeStamp + MIN_DECISION_MS);
    } else {
      command.run();
    }
  }

  #handleInput(event) {
    const picker = this.#picker;
    if (!event.isComposing) {
      // An input method commits a full-width digit without a keydown event for it.
      const isCommittedDigit = event.data && event.data !== picker.query && /^\d$/.test(picker.query);
      if (isCommittedDigit && this.#runDigitShortcut(picker.query, event.timeStamp)) return;
      if (!picker.query) picker.input.value = "";
    }
    picker.updateOptions();
  }
}
