// This tab's writes to the answer log, and its undo stack, which all pages share.
//
// Each write carries the version of every row as this tab last saw it. The server rejects the
// write if a row has changed since.

import { ConflictError, UnreachableError, callApi, fetchDocument, setError } from "./api.js";
import { refreshState, state } from "./state.js";

const undoStack = [];
// Actions whose effect `state` does not reflect yet.
const pendingActions = new Set();
let lastWrite = Promise.resolve();
let pendingWriteCount = 0;

addEventListener("beforeunload", (event) => pendingWriteCount && event.preventDefault());

export const canUndo = () => undoStack.length > 0;

export const getPendingRows = () =>
  [...pendingActions].flatMap(({ documents }) => documents.map(({ row }) => row));

/** Return the classes, including those that a pending answer adds. */
export const getClassNames = () =>
  [...new Set([...state.classes, ...[...pendingActions].flatMap(({ newClasses }) => newClasses)])];

/** Run `write` after all earlier writes, so that the log has them in the order given. */
function enqueueWrite(write) {
  pendingWriteCount++;
  const result = lastWrite.then(write);
  lastWrite = result.catch(() => {}).then(() => pendingWriteCount--);
  return result;
}

/** Show why a write failed. The message stays until `clearWriteError` is called. */
export function reportWriteError(summary, error) {
  setError("write", error instanceof UnreachableError ? summary : `${summary} ${error.message}`);
}

export const clearWriteError = () => setError("write", "");

/**
 * Give `labels` to `documents`, or remove their answers if `labels` is empty. `newClasses` lists
 * the labels that the user chose to create. Resolves to the labels as the server spells them.
 */
export async function saveAnswer(documents, labels, { reason, newClasses = [] }) {
  const action = { documents, newClasses };
  undoStack.push(action);
  pendingActions.add(action);
  try {
    return await enqueueWrite(async () => {
      const versions = Object.fromEntries(documents.map(({ row, version }) => [row, version]));
      const response = await callApi("answers", { versions, labels, reason, new_classes: newClasses });
      action.undoRequest = response.undo;
      return response.labels;
    });
  } catch (error) {
    if (undoStack.includes(action)) undoStack.splice(undoStack.indexOf(action), 1);
    throw error;
  } finally {
    refreshState().then(() => pendingActions.delete(action));
  }
}

export function recordSkip(skippedDocument) {
  undoStack.push({ documents: [skippedDocument] });
}

/** Undo the latest action. Returns its `documents` at once, and a `completion` promise. */
export function undoLastAction() {
  const action = undoStack.pop();
  const completion = enqueueWrite(async () => {
    if (!action.undoRequest) return; // a skip, or an answer that was rejected
    try {
      await callApi("undo", action.undoRequest);
    } catch (error) {
      // After a conflict, a retry could never succeed.
      if (!(error instanceof ConflictError)) undoStack.push(action);
      throw error;
    } finally {
      refreshState();
    }
  });
  return { documents: action.documents, completion };
}

/** Save a note. `noteDocument.note` is updated at once, and reverted if the write fails. */
export async function saveNote(noteDocument, note) {
  const { row, note: previousNote } = noteDocument;
  noteDocument.note = note;
  try {
    await enqueueWrite(() => callApi("note", { row, note, previous_note: previousNote }));
  } catch (error) {
    // The conflict's message quotes the newer note, so the user may now replace it.
    const latest = error instanceof ConflictError ? await fetchDocument(row) : undefined;
    noteDocument.note = latest?.note ?? previousNote;
    throw error;
  }
}
