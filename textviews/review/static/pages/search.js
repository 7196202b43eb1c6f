// Find documents that are not labelled yet.

import { createListPage } from "../document-list.js";

export const showSearchPage = createListPage({
  endpoint: "search",
  title: "Search",
  help: "Find examples of a rare class: by words or a \"quoted phrase\", by the model's guess, " +
    "or both. Open one to label it.",
  classFieldTitle: "Likeliest to be",
});
