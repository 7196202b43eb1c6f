// A page that lists documents by query and class. Each opens in the annotation view.

import { openRows } from "./annotation-view.js";
import { callApi } from "./api.js";
import { NONE, renderClassNames } from "./class-names.js";
import { markMatches } from "./document-view.js";
import { createField, createForm, formatCount, formatNumber, h, setChildren } from "./dom.js";
import { state } from "./state.js";

/**
 * Return a function that shows the page. The filter, the offset and the position in the list
 * persist between calls. With `listsAll`, an empty filter lists every document.
 */
export function createListPage({ endpoint, title, help, classFieldTitle, listsAll }) {
  let request = { query: "", class_name: "", offset: 0 };
  // Set while a document of the list is open: `{queue, rows, scrollY}`.
  let savedPosition = null;

  return async function showPage(main) {
    const results = h("div", { id: "results" });
    const errorMessage = h("p.error", { role: "alert" });

    async function loadResults(changes) {
      const ownRequest = (request = { ...request, ...changes });
      errorMessage.textContent = "";
      if (!listsAll && !request.query.trim() && !request.class_name) return setChildren(results);
      try {
        const response = await callApi(endpoint, request);
        if (request === ownRequest) setChildren(results, renderResults(response, { openList, loadOffset }));
      } catch (error) {
        errorMessage.textContent = error.message;
      }
    }

    async function loadOffset(offset) {
      await loadResults({ offset });
      scrollTo(0, 0);
      results.querySelector("button.row")?.focus();
    }

    function openList(rows, index) {
      savedPosition = { rows, scrollY };
      savedPosition.queue = openRows(main, rows.slice(index), title);
    }

    const classNames = listsAll ? [...state.classes, NONE] : state.classes;
    if (request.class_name && !classNames.includes(request.class_name)) {
      request = { ...request, class_name: "", offset: 0 };
    }
    const queryInput = h("input", {
      type: "search", name: "query", dir: "auto", value: request.query,
      onkeydown: ({ key }) => key === "ArrowDown" && results.querySelector("button.row")?.focus(),
    });
    const applyFilter = () => loadResults({ ...Object.fromEntries(new FormData(form)), offset: 0 });
    const form = createForm(".line", applyFilter,
      createField("Words", queryInput),
      createField(classFieldTitle, h("select", { name: "class_name", onchange: applyFilter },
        h("option", { value: "" }, "Any"),
        classNames.map((name) => h("option", { value: name, selected: name === request.class_name }, name)))),
      h("button.primary", "Search"));
    setChildren(main, h("section", h("h2", title), h("p", help), form, errorMessage, results));
    queryInput.focus();

    const position = savedPosition;
    savedPosition = null;
    await loadResults();
    if (position && results.isConnected) restorePosition(results, position);
  };
}

/** Focus the document that was displayed last, or the one that has taken its index. */
function restorePosition(results, { queue, rows, scrollY }) {
  const row = queue.current?.row ?? rows.at(-1);
  const buttons = [...results.querySelectorAll("button.row")];
  const button = buttons.find(({ dataset }) => dataset.row === `${row}`) ?? buttons[rows.indexOf(row)];
  scrollTo(0, scrollY);
  (button ?? buttons.at(-1))?.focus();
}

function renderResults({ total, offset, page_size, documents, patterns }, { openList, loadOffset }) {
  const rows = documents.map(({ row }) => row);
  const marks = patterns.map((pattern) => ({ pattern, selector: "mark" }));
  const renderItem = ({ row, text, labels, predicted_labels, warning, note }, index) => h("li",
    h("button.row", { type: "button", "data-row": row, onclick: () => openList(rows, index) },
      h("span.snippet", { dir: "auto" }, markMatches(text, marks),
        note && h("span.soft.row-note", "Note: ", h("bdi", note)) || null),
      h("span.side",
        labels.length > 0 && h("b", renderClassNames(labels)),
        predicted_labels.length > 0 && h("span.soft", "Guess: ", renderClassNames(predicted_labels)),
        warning && h("span.warning", warning))));
  const end = offset + rows.length;
  const hasPages = total > page_size;
  const renderPageButton = (buttonTitle, newOffset, isDisabled) =>
    h("button", { type: "button", disabled: isDisabled, onclick: () => loadOffset(newOffset) }, buttonTitle);
  return [
    h("p", { role: "status" }, formatCount(total, "document"),
      hasPages && `; showing ${formatNumber(offset + 1)} to ${formatNumber(end)}`, "."),
    h("ul.rows", { onkeydown: moveFocus }, documents.map(renderItem)),
    hasPages && h("div.line.pagination",
      renderPageButton("Previous", offset - page_size, offset === 0),
      renderPageButton("Next", end, end === total)),
  ];
}

function moveFocus(event) {
  const item = event.target.closest("li");
  const sibling = { ArrowDown: item.nextElementSibling, ArrowUp: item.previousElementSibling }[event.key];
  if (!sibling) return;
  event.preventDefault();
  sibling.querySelector("button").focus();
}
