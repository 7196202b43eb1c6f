// Groups of documents that no class covers, to inspect and name.

import { saveAnswer } from "../actions.js";
import { openRows } from "../annotation-view.js";
import { callApi, reportReadError } from "../api.js";
import { NONE, findSimilarNames, isExactMatch, normalizeText } from "../class-names.js";
import { renderWords } from "../document-view.js";
import { createField, createForm, formatCount, h, setChildren } from "../dom.js";
import { state } from "../state.js";

export async function showTopicsPage(main) {
  const container = h("div.stack");
  setChildren(main, container);
  const topics = await callApi("topics").catch(reportReadError);
  if (!topics) return;
  setChildren(container,
    h("section", h("h2", "Topics that no class covers"), h("p", getIntroduction(topics))),
    h("datalist", { id: "class-names" }, [...state.classes, NONE].map((name) => h("option", { value: name }))),
    topics.map((topic) => renderTopic(main, topic)));
}

function getIntroduction(topics) {
  if (topics.length) {
    return "These documents fit none of your classes, and each group has words in common. " +
      "Tick the ones that belong together, and name them.";
  }
  if (state.is_training) return "The model is still learning. Look again in a moment.";
  return state.has_model ? "None was found." : "They are found once two classes have examples.";
}

/** Return whether `name` may be used. Asks first if it is new, and similar to an existing class. */
function confirmClassName(name) {
  const names = [...state.classes, NONE];
  const query = normalizeText(name);
  if (names.some((other) => isExactMatch(other, query))) return true;
  const [similarName] = findSimilarNames(names, query);
  return !similarName || confirm(`There is a class “${similarName}” already. Add “${name}” as well?`);
}

function renderTopic(main, { size, words, examples, rows }) {
  async function labelSelected(fields) {
    const selected = examples.filter(({ row }) => fields.getAll("row").includes(`${row}`));
    const name = fields.get("name");
    if (!selected.length) throw new Error("Tick at least one document.");
    if (!confirmClassName(name)) return;
    const [label] = await saveAnswer(selected, [name], { reason: "new topic", newClasses: [name] });
    const message = h("p", { role: "status", tabindex: -1 },
      `Saved: ${formatCount(selected.length, "document")} labelled `, h("bdi", label), ".");
    setChildren(section, message);
    message.focus();
  }
  const openTopic = () => openRows(main, rows, words.slice(0, 3).join(", "));
  const section = h("section.topic",
    h("h2", formatCount(size, "document")),
    renderWords(words),
    createForm("", labelSelected,
      h("ul.rows", examples.map(({ row, snippet, labels }) => h("li", h("label.row",
        h("input", { type: "checkbox", name: "row", value: row }),
        h("span.snippet", { dir: "auto" }, snippet),
        labels.length > 0 && h("span.side.soft", `You said ${NONE}`))))),
      h("div.line",
        createField("A new or existing class",
          h("input", { name: "name", required: true, dir: "auto", list: "class-names", maxlength: 100 })),
        h("button.primary", "Label the ticked ones"),
        h("button", { type: "button", onclick: openTopic }, "Look through"))));
  return section;
}
