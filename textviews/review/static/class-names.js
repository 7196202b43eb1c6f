// Render class names, and match typed text against them.

import { h } from "./dom.js";
import { state } from "./state.js";

export const NONE = "(none)";
const COLOR_COUNT = 10;
// A shorter query is compared with whole names only: it is one edit from a part of too many.
const MIN_PARTIAL_QUERY_LENGTH = 4;

export const getClassNoun = () => (state.is_multilabel ? "tag" : "class");

/** Return the CSS class that gives the class `name` its colour. */
export function getColorClass(name) {
  const index = state.classes.indexOf(name);
  return index < 0 ? "" : `c${index % COLOR_COUNT}`;
}

export function renderClassName(name, { breakable } = {}) {
  const parts = breakable ? name.split(/(?<=[_./])/).map((part) => [part, h("wbr")]) : name;
  return h(`span.dot.${getColorClass(name)}`, h("bdi", parts));
}

export const renderClassNames = (names) => h("span.names", names.map((name) => renderClassName(name)));

/** Normalise text for matching. Whether two names are one class is decided by the server. */
export const normalizeText = (text) => text.normalize("NFKC").toLowerCase().trim().replace(/\s+/g, " ");

export function isExactMatch(name, query) {
  return normalizeText(name) === query || (name === NONE && query === "none");
}

/** Return the `names` that contain each word of `query`: exact matches first, then prefix matches. */
export function findMatchingNames(names, query) {
  const words = query.split(" ");
  const getRank = (name) => 2 * isExactMatch(name, query) + normalizeText(name).startsWith(query);
  return names
    .filter((name) => words.every((word) => normalizeText(name).includes(word)))
    .sort((a, b) => getRank(b) - getRank(a));
}

export function hasWordStartingWith(name, prefix) {
  return normalizeText(name).split(/[^\p{L}\p{N}]+/u).some((word) => word.startsWith(prefix));
}

/** Return the `names` of which `query` may be a misspelling, whole or from the start of a word. */
export function findSimilarNames(names, query) {
  const unifySeparators = (text) => normalizeText(text.replace(/[\p{P}\s]+/gu, " "));
  const typed = unifySeparators(query);
  const maxDistance = typed.length < 2 ? 0 : typed.length < 6 ? 1 : 2;

  function getDistance(name) {
    const candidates = [name];
    if (typed.length >= MIN_PARTIAL_QUERY_LENGTH) {
      for (const { index } of name.matchAll(/\S+/g)) {
        candidates.push(name.slice(index, index + typed.length), name.slice(index, index + typed.length + 1));
      }
    }
    return Math.min(...candidates.map((candidate) => computeEditDistance(typed, candidate)));
  }
  return names
    .map((name) => ({ name, distance: getDistance(unifySeparators(name)) }))
    .filter(({ distance }) => distance <= maxDistance)
    .sort((a, b) => a.distance - b.distance)
    .map(({ name }) => name);
}

/** Return the optimal string alignment distance, in which a transposition is one edit. */
function computeEditDistance(a, b) {
  const distances = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    distances[i] = [i];
    for (let j = 1; j <= b.length; j++) {
      const isTransposition = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      distances[i][j] = Math.min(
        distances[i - 1][j] + 1,
        distances[i][j - 1] + 1,
        distances[i - 1][j - 1] + (a[i - 1] !== b[j - 1]),
        isTransposition ? distances[i - 2][j - 2] + 1 : Infinity,
      );
    }
  }
  return distances[a.length][b.length];
}
