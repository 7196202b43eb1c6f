// The query box and the list of classes, from which a document's class or tags are chosen.

import { getClassNames } from "./actions.js";
import {
  NONE, findMatchingNames, findSimilarNames, getClassNoun, hasWordStartingWith, isExactMatch,
  normalizeText, renderClassName, renderClassNames,
} from "./class-names.js";
import { h, ignoreDoubleClick, setChildren } from "./dom.js";
import { state } from "./state.js";

const NUMBER_KEY_COUNT = 9;
// The rest are rendered once the list is scrolled, because hundreds would delay the next document.
const INITIAL_RENDER_COUNT = 24;

export class ClassPicker {
  /** Whether the user has asked to type a name, so that a leading digit is text. */
  isTextMode = false;
  // One element for all documents, so that no keystroke is lost between two of them.
  input = h("input", { id: "query", dir: "auto", autocomplete: "off", maxlength: 100 });

  #list = h("div.choices",
    { id: "choices", role: "group", "aria-label": "Classes", onscroll: () => this.#renderAllOptions() });
  #announcement = h("span.visually-hidden", { role: "status" });
  #tagSummary = state.is_multilabel && h("p.tag-summary", { role: "status" });
  element = h("div.class-picker", this.input, this.#list, this.#tagSummary, this.#announcement);

  #onanswer;
  #onrevert;
  #document = null;
  // Fixed while a document is displayed, so that a number key never changes its meaning.
  #classOrder = [];
  #selectedTags = new Set();
  #newClasses = new Set();
  // The digits that acted as shortcuts before the query began, and whether directly before it.
  #digitPrefixes = [];
  #isPrefixRecent = false;
  #options = [];
  #highlighted = null;
  #renderCount = INITIAL_RENDER_COUNT;

  /**
   * `onanswer(labels, newClasses)` is called when the choice for a document is complete, and
   * `onrevert(digitCount, name)` when the user says that the last digit shortcuts began `name`.
   */
  constructor({ onanswer, onrevert }) {
    this.#onanswer = onanswer;
    this.#onrevert = onrevert;
  }

  get query() {
    return normalizeText(this.input.value);
  }

  get hasPrefixedOptions() {
    return this.#options.some(({ digitCount }) => digitCount);
  }

  /** The labels that Enter saves if there is no query. Empty if there is nothing to accept. */
  get defaultLabels() {
    if (state.is_multilabel) return this.#selectedTags.size ? [...this.#selectedTags] : [NONE];
    if (this.#document?.labels.length) return this.#document.labels;
    return this.#document?.prediction?.labels ?? [];
  }

  /** Offer the classes for `newDocument`, which is null while it loads. The query is kept. */
  setDocument(newDocument) {
    this.#document = newDocument;
    const names = getClassNames();
    const labels = newDocument?.draftLabels ?? this.#getInitialLabels();
    // A few classes keep their number keys. Of many, the most probable come first.
    const leading = names.length > NUMBER_KEY_COUNT
      ? [...labels, ...newDocument?.prediction?.top_classes ?? []]
      : [];
    this.#classOrder = [...new Set([...leading.filter((name) => names.includes(name)), ...names])];
    this.#selectedTags = new Set(labels.filter((name) => names.includes(name)));
    this.#newClasses.clear();
    this.#renderCount = INITIAL_RENDER_COUNT;
    this.#list.scrollTop = 0;
    this.updateOptions();
  }

  setQuery(text, { isTextMode = false } = {}) {
    this.input.value = text;
    this.isTextMode = isTextMode;
    this.#digitPrefixes = [];
    this.updateOptions();
  }

  /** Set the `prefixes` from `DigitHistory` with which the query that begins now may have begun. */
  setDigitPrefixes(prefixes, { isRecent }) {
    this.#digitPrefixes = prefixes;
    this.#isPrefixRecent = isRecent;
  }

  clearDigitPrefixes() {
    this.#digitPrefixes = [];
    if (this.hasPrefixedOptions) this.updateClasses();
  }

  /** Recompute the options after the query has changed, and highlight the best match. */
  updateOptions() {
    const { options, needsChoice } = this.#buildOptions();
    this.#options = options;
    this.#highlighted = this.query && !needsChoice ? options[0] : null;
    this.render();
  }

  /** Recompute the options after the classes have changed. The highlight never moves to another. */
  updateClasses() {
    const previous = this.#highlighted;
    this.#options = this.#buildOptions().options;
    this.#highlighted = this.#options.find(({ name }) => name === previous?.name);
    this.render();
  }

  moveHighlight(step) {
    const index = this.#options.indexOf(this.#highlighted) + step;
    this.#highlighted = this.#options[Math.max(0, Math.min(index, this.#options.length - 1))];
    this.render();
  }

  /** Choose the highlighted option, and return whether there was one. */
  chooseHighlighted() {
    const option = this.#highlighted;
    if (option) this.#chooseOption(option);
    return Boolean(option);
  }

  /** Return whether `digit` may instead begin the name of another class, as 4 does in "401k". */
  isAmbiguousDigit(digit) {
    const numberedName = this.#getNumberedName(digit);
    return this.#classOrder.some((name) => name !== numberedName && hasWordStartingWith(name, digit));
  }

  /** Choose the class that has the number key `digit`, and return whether there is one. */
  chooseNumber(digit) {
    const name = this.#getNumberedName(digit);
    if (name) this.#chooseOption({ name });
    return Boolean(name);
  }

  submitLabels(labels) {
    this.setQuery("");
    this.#onanswer(labels, labels.filter((name) => this.#newClasses.has(name)));
  }

  render() {
    const noun = getClassNoun();
    const prompt = this.#classOrder.length ? `Type to find or add a ${noun}` : `Type a name for its ${noun}`;
    this.input.placeholder = this.input.ariaLabel = prompt;

    const highlightedIndex = this.#options.indexOf(this.#highlighted);
    const focusedIndex = [...this.#list.children].indexOf(document.activeElement);
    const visibleOptions = this.#options.slice(0, Math.max(this.#renderCount, highlightedIndex + 1));
    setChildren(this.#list, visibleOptions.map((option, index) => this.#renderOption(option, index)));
    this.#list.classList.toggle("many", this.#classOrder.length > NUMBER_KEY_COUNT);
    this.#list.children[focusedIndex]?.focus();
    this.#list.children[highlightedIndex]?.scrollIntoView({ block: "nearest" });
    this.#announcement.textContent = this.#list.children[highlightedIndex]?.lastChild.textContent ?? "";
    // Among many tags, a selected one may be scrolled out of view.
    if (this.#tagSummary) {
      const tags = [...this.#selectedTags];
      setChildren(this.#tagSummary, "Ticked: ", tags.length ? renderClassNames(tags) : "none");
    }
  }

  #getInitialLabels() {
    const { labels = [], prediction } = this.#document ?? {};
    return labels.length ? labels : prediction?.labels ?? [];
  }

  #getAvailableNames() {
    return new Set([...getClassNames(), ...this.#newClasses]);
  }

  #getNumberedName(digit) {
    const name = this.#classOrder[digit - 1];
    return digit === "0" ? NONE : this.#getAvailableNames().has(name) ? name : undefined;
  }

  /** Return the `options` for the query, and whether it is too ambiguous to highlight the first. */
  #buildOptions() {
    const available = this.#getAvailableNames();
    this.#classOrder = [...new Set([...this.#classOrder, ...available])];
    const { query } = this;
    if (!query) {
      // A class that was removed meanwhile keeps its position, unless no other follows it.
      const length = this.#classOrder.findLastIndex((name) => available.has(name)) + 1;
      const names = this.#classOrder.slice(0, length);
      return { options: names.map((name) => ({ name, isRemoved: !available.has(name) })) };
    }

    const names = [...this.#classOrder.filter((name) => available.has(name)), NONE];
    const matches = findMatchingNames(names, query)
      .filter((name) => name !== NONE || isExactMatch(NONE, query) || query.startsWith("("));
    const exactMatches = matches.filter((name) => isExactMatch(name, query));
    const numberedName = /^\d$/.test(query) ? this.#getNumberedName(query) : undefined;
    const similarNames = matches.length ? [] : findSimilarNames(names, query);
    const offered = new Set([...exactMatches, numberedName, ...matches, ...similarNames].filter(Boolean));
    const options = [...offered].map((name) => ({ name }));
    if (exactMatches.length) return { options };
    const typedName = this.input.value.trim();
    options.push({ name: typedName, isNew: true });
    if (this.#digitPrefixes.length && !numberedName && (this.#isPrefixRecent || !matches.length)) {
      const prefixedOptions = this.#digitPrefixes
        .map(({ text, digitCount }) => ({ name: text + typedName, digitCount }));
      // Near the top, where they are visible however many classes match.
      return { options: options.toSpliced(1, 0, ...prefixedOptions), needsChoice: true };
    }
    return { options, needsChoice: numberedName ? this.isTextMode : similarNames.length > 0 };
  }

  #chooseOption({ name, isNew, digitCount }) {
    if (digitCount) return this.#onrevert(digitCount, name);
    if (!this.#document) return;
    if (isNew) this.#newClasses.add(name);
    if (!state.is_multilabel || name === NONE) return this.submitLabels([name]);
    // A typed tag is always selected. Only a click or a number key toggles.
    const isTyped = this.query && name !== this.#getNumberedName(this.query);
    if (isTyped || !this.#selectedTags.delete(name)) this.#selectedTags.add(name);
    this.setQuery("");
  }

  #renderAllOptions() {
    if (this.#renderCount === Infinity || !this.#list.scrollTop) return;
    this.#renderCount = Infinity;
    const { scrollTop } = this.#list;
    this.render();
    this.#list.scrollTop = scrollTop;
  }

  #renderOption(option, index) {
    const { name, isNew, isRemoved, digitCount } = option;
    const isHighlighted = this.query
      ? option === this.#highlighted
      : !state.is_multilabel && this.defaultLabels.includes(name);
    const key = this.query ? isHighlighted && "Enter" : this.#getNumberKeys(index);
    const description = state.descriptions[state.classes.indexOf(name)];
    const actionText = isNew ? `Add the ${getClassNoun()} “${name}”` : digitCount && `Undo, and type “${name}”`;
    return h(`button.choice.${isHighlighted ? "highlighted" : ""}`,
      {
        type: "button",
        disabled: isRemoved,
        title: description ? `${name}: ${description}` : name,
        onclick: ignoreDoubleClick(() => this.#chooseOption(option)),
        // The button must not take the focus, or Enter would press it instead of confirming the tags.
        onmousedown: (event) => event.preventDefault(),
        // The query box reaches the rest, so Tab need not pass through them all.
        tabindex: index >= NUMBER_KEY_COUNT && -1,
        "aria-pressed": state.is_multilabel && !actionText && `${this.#selectedTags.has(name)}`,
      },
      key && h("kbd", { "aria-hidden": "true" }, key),
      actionText ? h("span", actionText) : renderClassName(name, { breakable: true }));
  }

  /** Return the keys that choose the class at `index`, or false if no number does. */
  #getNumberKeys(index) {
    if (index >= NUMBER_KEY_COUNT) return false;
    const digit = `${index + 1}`;
    if (!this.isAmbiguousDigit(digit)) return digit;
    const isOtherClassName = this.#classOrder.some((name, other) => other !== index && isExactMatch(name, digit));
    return !isOtherClassName && `${digit} ↵`;
  }
}
