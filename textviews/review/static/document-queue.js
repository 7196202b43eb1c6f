// A queue of documents to label. The next few are prefetched, so that each is displayed at once.

import {
  canUndo, clearWriteError, getPendingRows, recordSkip, reportWriteError, saveAnswer, undoLastAction,
} from "./actions.js";
import { ConflictError, TAB_ID, UnreachableError, callApi, fetchDocument, reportReadError } from "./api.js";

const PREFETCH_COUNT = 4;

export class DocumentQueue {
  current = null;
  isFinished = false;
  /** The outcome of the latest action: `{kind, labels}`. */
  status = null;
  skippedRows = new Set();
  onchange = () => {};

  #source;
  #prefetched = [];
  // Documents that were displaced by an undo or a failed write. They precede the prefetched ones.
  #displaced = [];
  // Rows that the pending fetch must not return.
  #visitedRows = new Set();
  #isFetching = false;
  #needsRefill = false;

  /** `source` is either `{endpoint}`, at which the server selects documents, or a fixed `{rows}`. */
  constructor(source) {
    this.#source = source;
  }

  async refill() {
    this.#needsRefill = true;
    if (this.#isFetching) return;
    this.#isFetching = true;
    while (this.#needsRefill) {
      this.#needsRefill = false;
      const documents = await this.#fetchDocuments().catch(reportReadError);
      if (!documents) break;
      this.#prefetched = documents.filter(({ row }) => !this.#visitedRows.has(row));
      this.isFinished = documents.length === 0;
      if (!this.current) this.#advance();
    }
    this.#isFetching = false;
  }

  /** Label the current document and display the next. If the write fails, the document returns. */
  async saveAnswer(labels, newClasses = []) {
    const answered = this.current;
    const status = { kind: "saving", labels };
    const completion = saveAnswer([answered], labels, { reason: answered.reason, newClasses });
    this.#startAction(status);
    this.#advance();
    try {
      Object.assign(status, { labels: await completion, kind: "saved" });
      this.onchange();
    } catch (error) {
      reportWriteError(`Your answer for ${answered.id} was not saved.`, error);
      await this.#recoverFromFailure(answered, error, error instanceof ConflictError ? undefined : labels);
    }
  }

  skipDocument() {
    recordSkip(this.current);
    this.skippedRows.add(this.current.row);
    callApi("skip", { row: this.current.row }).catch(reportReadError);
    this.#startAction({ kind: "skipped" });
    this.#advance();
  }

  /** Undo this tab's latest action, on whichever page it was taken, and display its document. */
  async undoAction() {
    if (!canUndo()) return;
    const { documents, completion } = undoLastAction();
    const status = { kind: "undoing" };
    this.#startAction(status);
    // The Topics page labels excerpts, which cannot be displayed here.
    if ("text" in documents[0]) this.#restoreDocument(documents[0]);
    this.onchange();
    try {
      await completion;
      status.kind = "undone";
      this.onchange();
    } catch (error) {
      reportWriteError("Nothing was undone.", error);
      await this.#recoverFromFailure(documents[0], error);
    }
  }

  #fetchDocuments() {
    const { endpoint, rows } = this.#source;
    if (rows) {
      const nextRows = rows.filter((row) => !this.#visitedRows.has(row)).slice(0, PREFETCH_COUNT);
      return callApi("documents", { rows: nextRows });
    }
    // The server omits labelled rows itself, and offers a row again if its answer is removed.
    const heldRows = [this.current, ...this.#displaced].filter(Boolean).map(({ row }) => row);
    this.#visitedRows = new Set([...heldRows, ...getPendingRows()]);
    return callApi(endpoint, {
      tab_id: TAB_ID,
      count: PREFETCH_COUNT,
      held_rows: [...this.#visitedRows],
      excluded_rows: [...this.skippedRows],
    });
  }

  #startAction(status) {
    clearWriteError();
    this.status = status;
  }

  /** Display `failed` again as the server now has it, with `draftLabels` as its ticked tags. */
  async #recoverFromFailure(failed, error, draftLabels) {
    const latest = error instanceof UnreachableError ? undefined : await fetchDocument(failed.row);
    const reason = latest?.labels.length ? latest.reason : failed.reason;
    this.status = { kind: "failed" };
    if (latest || "text" in failed) this.#restoreDocument({ ...(latest ?? failed), reason, draftLabels });
    this.onchange();
  }

  #restoreDocument(restored) {
    const isOtherRow = (other) => other && other.row !== restored.row;
    this.#displaced = [this.current, ...this.#displaced].filter(isOtherRow);
    this.#prefetched = this.#prefetched.filter(isOtherRow);
    this.#visitedRows.add(restored.row);
    this.skippedRows.delete(restored.row);
    this.current = restored;
  }

  #advance() {
    this.current = this.#displaced.shift() ?? this.#prefetched.shift() ?? null;
    if (this.current) this.#visitedRows.add(this.current.row);
    this.onchange();
    if (this.current || !this.isFinished) this.refill();
  }
}
