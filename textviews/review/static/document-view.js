// Render a document: its text with the deciding words marked, the prediction, and similar examples.

import { getColorClass, renderClassNames } from "./class-names.js";
import { formatCount, formatPercent, h } from "./dom.js";
import { state } from "./state.js";

const REASON_TEXTS = {
  representative: "Typical of many documents",
  doubtful: "The model is unsure",
  random: "Picked at random",
  "new topic": "May be a new topic",
};
const ABSTENTION_TEXTS = {
  "new topic": "None: it looks like a new topic",
  "no known word": "None: it has no word that the model knows",
};
// These scripts put no spaces between words, or join suffixes to them.
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]/u;
const WORD_CHARACTER = "[\\p{L}\\p{M}\\p{N}]";
const LONG_TEXT_LENGTH = 500;

function buildWordPattern(word) {
  const literal = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  return UNSPACED_SCRIPT.test(word) ? literal : `(?<!${WORD_CHARACTER})${literal}(?!${WORD_CHARACTER})`;
}

/** Split `text` into strings and elements. Each of `marks` is `{pattern, selector}`, without groups. */
export function markMatches(text, marks) {
  if (!marks.length) return [text];
  const sortedMarks = marks.toSorted((a, b) => b.pattern.length - a.pattern.length);
  const expression = new RegExp(sortedMarks.map(({ pattern }) => `(${pattern})`).join("|"), "giu");
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(expression)) {
    const { selector } = sortedMarks[match.slice(1).findIndex(Boolean)];
    parts.push(text.slice(end, match.index), h(selector, match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}

export function renderDocument({ id, text, truncated_count, columns, reason, labels, warning, prediction }) {
  const createMarks = (words, selector) =>
    words.filter(Boolean).map((word) => ({ pattern: buildWordPattern(word), selector }));
  const marks = prediction ? [
    ...createMarks(prediction.words, `mark.${getColorClass(prediction.explained_class)}`),
    ...createMarks(prediction.runner_up_words, `mark.runner-up.${getColorClass(prediction.runner_up)}`),
  ] : [];
  return [
    h("p.metadata",
      h("bdi", { id: "document-id" }, id),
      labels.length ? h("span", "Labelled ", renderClassNames(labels)) : h("span", REASON_TEXTS[reason]),
      warning && h("span.warning", warning)),
    h(`article.${text.length > LONG_TEXT_LENGTH ? "long" : ""}`,
      { id: "text", tabindex: 0, "aria-labelledby": "text", "aria-describedby": prediction && "prediction" },
      text ? markMatches(text, marks) : h("i.soft", "This document is empty."),
      truncated_count > 0 && h("p", `${formatCount(truncated_count, "more character")} not shown.`)),
    columns.length > 0 && h("dl.columns",
      columns.map(([name, value]) => h("div", h("dt", h("bdi", name)), h("dd", h("bdi", value))))),
  ];
}

export const renderWords = (words) =>
  words.length > 0 && h("span.words", words.map((word) => h("bdi.word", word)));

export function renderPrediction({ prediction, reason, labels: givenLabels }) {
  if (reason === "audit" || givenLabels.length) return null;
  // The placeholder has the same height, so that a late prediction does not move the buttons.
  if (!prediction) return h("dl.prediction", h("dt", "Guess"), h("dd.soft", "None yet"));
  const { labels, confidence, words, explained_class, runner_up, runner_up_words } = prediction;
  const renderRow = (title, ...content) => [h("dt", title), h("dd", content)];
  return h("dl.prediction", { id: "prediction" },
    labels.length
      ? renderRow("Guess", h("b", renderClassNames(labels)),
        h("span.soft", `${formatPercent(confidence)} sure`), renderWords(words))
      : renderRow("Guess", ABSTENTION_TEXTS[prediction.reason] ?? (state.is_multilabel ? "No tag" : "None")),
    !labels.length && explained_class
      ? renderRow("Closest", renderClassNames([explained_class]), renderWords(words))
      : runner_up && renderRow("Runner-up", renderClassNames([runner_up]), renderWords(runner_up_words)));
}

export function renderExamples({ prediction }) {
  return prediction?.examples.length > 0 && h("section", { id: "examples" },
    h("h2", "Most like these labelled documents"),
    h("ul.rows", prediction.examples.map(({ text, labels }) =>
      h("li", h("div.row", h("span.snippet", { dir: "auto" }, text), renderClassNames(labels))))));
}
