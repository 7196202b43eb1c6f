// The sidebar, which shows the progress of the labelling.

import { NONE, getColorClass, renderClassName } from "./class-names.js";
import { formatCount, formatNumber, formatPercent, h, setChildren } from "./dom.js";
import { state, watchState } from "./state.js";

const MAX_LISTED_CLASSES = 10;
const CHART = { width: 260, height: 84, left: 34, right: 6, top: 8, bottom: 20 };

const modelStatus = h("div.model-status");
const metrics = h("div");
const classTable = h("section");
setChildren(document.getElementById("progress"), h("section", metrics, modelStatus), classTable);

watchState(["is_training", "stage", "training_error", "has_model"], () => {
  setChildren(modelStatus, renderModelStatus(state));
});

watchState(["labeled_count", "estimate", "learning_curve", "coverage", "advice", "audit", "caveats"], () => {
  const { labeled_count, document_count, estimate, learning_curve, coverage, advice, audit } = state;
  const renderMetric = (id, title, value, ...details) =>
    h("div.metric", { id }, h("h2", title), h("p.figure", value), details);
  setChildren(metrics,
    h("div.pair",
      renderMetric("labeled", "Labelled", formatNumber(labeled_count), h("p", `of ${formatNumber(document_count)}`)),
      renderMetric("coverage", "Need no review", coverage === null ? "–" : formatPercent(coverage),
        h("p", "of the rest"))),
    renderMetric("estimate", "Estimated accuracy", estimate?.value ? formatPercent(estimate.value) : "–",
      h("p", estimate?.detail), learning_curve.length > 1 && renderChart(learning_curve)),
    state.caveats.map((caveat) => h("p", caveat)),
    audit?.summary && h("p.plain", audit.summary),
    advice && h("p.plain", { id: "advice" }, advice));
});

watchState(["class_counts"], () => {
  const counts = state.class_counts.filter(({ name, labeled }) => name !== NONE || labeled);
  const maxTotal = Math.max(1, ...counts.map(({ labeled, predicted }) => labeled + predicted));
  const isTruncated = counts.length > MAX_LISTED_CLASSES;
  if (isTruncated) counts.sort((a, b) => a.labeled - b.labeled);
  classTable.hidden = !counts.length;
  setChildren(classTable, h("table",
    h("thead", h("tr", h("th", isTruncated ? "Fewest labels" : state.is_multilabel ? "Tag" : "Class"),
      h("th.n", "Labelled"), h("th.n", { title: "With the model's guesses" }, "All"))),
    h("tbody", counts.slice(0, MAX_LISTED_CLASSES).map(({ name, labeled, predicted }) => {
      const bar = h(`div.bar.${getColorClass(name)}`);
      bar.style.width = formatPercent((labeled + predicted) / maxTotal);
      return h("tr", h("td", { title: name }, renderClassName(name), bar),
        h("td.n", formatNumber(labeled)), h("td.n.soft", formatNumber(labeled + predicted)));
    }))));
});

function renderModelStatus({ is_training, stage, training_error, has_model, is_multilabel }) {
  if (stage) {
    return [
      h("p", `${stage.name}… You can label meanwhile.`),
      h("progress", { max: stage.total, value: stage.done || null, "aria-label": stage.name }),
    ];
  }
  if (training_error) return h("p.warning", training_error);
  if (is_training) return h("p", "Learning from your answers…");
  if (has_model) return h("p", "The model is up to date.");
  return h("p", `The model starts once there are two ${is_multilabel ? "tags" : "classes"}.`);
}

/** Render the learning curve, whose points are `[labelCount, accuracy]`. */
function renderChart(points) {
  const { width, height, left, right, top, bottom } = CHART;
  const [firstCount, firstAccuracy] = points[0];
  const [lastCount, lastAccuracy] = points.at(-1);
  const accuracies = points.map(([, accuracy]) => accuracy);
  const low = Math.min(0.8, Math.floor(10 * Math.min(...accuracies)) / 10);
  const high = Math.max(low + 0.2, Math.ceil(10 * Math.max(...accuracies)) / 10);
  const scaleX = (count) => left + (width - left - right) * (count - firstCount) / (lastCount - firstCount);
  const scaleY = (accuracy) => top + (height - top - bottom) * (high - accuracy) / (high - low);
  const title = `From ${formatPercent(firstAccuracy)} at ${firstCount} labels ` +
    `to ${formatPercent(lastAccuracy)} at ${lastCount}`;
  const coordinates = points.map(([count, accuracy]) => `${scaleX(count)},${scaleY(accuracy)}`);
  return h("svg:svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title },
    [low, high].map((tick) => [
      h("svg:line", { x1: left, x2: width - right, y1: scaleY(tick), y2: scaleY(tick) }),
      h("svg:text", { x: 0, y: scaleY(tick) + 4 }, formatPercent(tick)),
    ]),
    h("svg:text", { x: left, y: height - 3 }, formatNumber(firstCount)),
    h("svg:text", { x: width - right, y: height - 3, "text-anchor": "end" }, formatCount(lastCount, "label")),
    h("svg:polyline.c0", { points: coordinates.join(" ") }));
}
