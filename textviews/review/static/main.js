// The entry point: shows the page that the URL's fragment names.

import { setChildren } from "./dom.js";
import { showAnswersPage } from "./pages/answers.js";
import { showAuditPage } from "./pages/audit.js";
import { showClassesPage } from "./pages/classes.js";
import { showLabelPage } from "./pages/label.js";
import { showSavePage } from "./pages/save.js";
import { showSearchPage } from "./pages/search.js";
import { showTopicsPage } from "./pages/topics.js";
import "./sidebar.js";
import { refreshState, state, watchState } from "./state.js";

const PAGES = {
  "#label": showLabelPage,
  "#search": showSearchPage,
  "#topics": showTopicsPage,
  "#answers": showAnswersPage,
  "#classes": showClassesPage,
  "#audit": showAuditPage,
  "#save": showSavePage,
};
const main = document.querySelector("main");

function showCurrentPage() {
  const hash = location.hash in PAGES ? location.hash : "#label";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === hash ? "page" : null;
  }
  main.focus({ preventScroll: true });
  PAGES[hash](main);
}

function updateBadge(id, count, title) {
  const badge = setChildren(document.getElementById(id), count);
  badge.hidden = !count;
  badge.title = title;
}

watchState(["topic_count", "suspect_count"], () => {
  updateBadge("topic-count", state.topic_count, "Topics that no class covers");
  updateBadge("suspect-count", state.suspect_count, "Answers that may be mistakes");
});

watchState(["name"], () => {
  document.title = `${state.name} · textviews`;
  setChildren(document.getElementById("name"), state.name);
  addEventListener("popstate", showCurrentPage);
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    // The browser's own fragment navigation would take the focus from the new page.
    event.preventDefault();
    if (link.hash !== location.hash) history.pushState(null, "", link.hash);
    scrollTo(0, 0);
    showCurrentPage();
  });
  showCurrentPage();
});

// Lists restore their own position, once they have loaded.
history.scrollRestoration = "manual";
// The cookie now holds the token, which need not stay in the address bar.
history.replaceState(null, "", `/${location.hash}`);
refreshState();
