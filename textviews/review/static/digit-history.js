// The latest consecutive digits that acted as shortcuts, which may prove to be the start of a name.

// A slow typist's next character arrives within this interval.
const MAX_KEYSTROKE_INTERVAL_MS = 2000;
const MAX_DIGIT_COUNT = 4;

export class DigitHistory {
  /** Oldest first: `{digit, text, time, isTagToggle}`. `text` includes a space typed after it. */
  shortcuts = [];

  /** Return whether a key pressed at `time` may belong to the same name as the last digit. */
  isRecent(time) {
    return this.shortcuts.length > 0 && time - this.shortcuts.at(-1).time < MAX_KEYSTROKE_INTERVAL_MS;
  }

  addDigit(digit, time, isTagToggle) {
    const earlier = this.isRecent(time) ? this.shortcuts : [];
    this.shortcuts = [...earlier, { digit, text: digit, time, isTagToggle }].slice(-MAX_DIGIT_COUNT);
  }

  addSpace(time) {
    const shortcut = this.shortcuts.at(-1);
    if (this.isRecent(time)) Object.assign(shortcut, { text: `${shortcut.digit} `, time });
  }

  /** Return how a name may have begun, longest first, as `{text, digitCount}`. */
  getPrefixes() {
    return this.shortcuts.map((_, start) => {
      const shortcuts = this.shortcuts.slice(start);
      return { text: shortcuts.map(({ text }) => text).join(""), digitCount: shortcuts.length };
    });
  }

  clear() {
    this.shortcuts = [];
  }
}
