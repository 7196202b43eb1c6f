// View and change earlier answers.

import { createListPage } from "../document-list.js";

export const showAnswersPage = createListPage({
  endpoint: "labeled",
  title: "Answers",
  help: "Possible mistakes come first, and then the latest answers. Open one to change it.",
  classFieldTitle: "Class",
  listsAll: true,
});
