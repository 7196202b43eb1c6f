// The client of the server's JSON API, and the error banner.

import { setChildren } from "./dom.js";

const UNREACHABLE_MESSAGE = "textviews has stopped, so nothing more can be saved. Your saved " +
  "answers are safe. Start textviews review again, and open the address that it prints.";
// A broken tunnel never replies. Other endpoints have no timeout, because a fit can take minutes.
const TIMEOUTS_MS = { answers: 15_000, undo: 15_000, note: 15_000, state: 30_000 };
const SESSION_HEADER = "Textviews-Session";

/** Identifies this tab to the server, which reserves different documents for each tab. */
export const TAB_ID = crypto.randomUUID();

const headers = {};
const errorMessages = { write: "", read: "", connection: "" };

export class UnreachableError extends Error {}
/** The server rejected a write, because the data changed after this tab had read it. */
export class ConflictError extends Error {}

/** Show `message` in the banner, replacing the previous one of this `kind`. "" removes it. */
export function setError(kind, message) {
  if (errorMessages[kind] === message) return;
  errorMessages[kind] = message;
  const text = Object.values(errorMessages).filter(Boolean).join(" ");
  setChildren(document.getElementById("error-banner"), text);
}

/** Call an endpoint with GET, or with POST if there is a `body`, and return the parsed response. */
export async function callApi(endpoint, body, options) {
  const request = { method: body ? "POST" : "GET", body: JSON.stringify(body), headers, ...options };
  if (endpoint in TIMEOUTS_MS) request.signal = AbortSignal.timeout(TIMEOUTS_MS[endpoint]);
  const response = await fetch(`api/${endpoint}`, request).catch(() => null);
  // Status 403 comes from a later server on the same port.
  const isUnreachable = !response || response.status === 403;
  setError("connection", isUnreachable ? UNREACHABLE_MESSAGE : "");
  if (isUnreachable) throw new UnreachableError("textviews has stopped.");
  if (response.status === 409) throw new ConflictError(await response.text());
  if (!response.ok) throw new Error(await response.text());
  headers[SESSION_HEADER] = response.headers.get(SESSION_HEADER);
  return response.json();
}

/** Show the error of a background request, unless the banner already reports the lost connection. */
export function reportReadError(error) {
  if (!(error instanceof UnreachableError)) setError("read", error.message);
}

/** Return the current state of one document, or undefined if the request fails. */
export async function fetchDocument(row) {
  const documents = await callApi("documents", { rows: [row] }).catch(reportReadError);
  return documents?.[0];
}

addEventListener("pagehide", () => {
  callApi("release", { tab_id: TAB_ID }, { keepalive: true }).catch(() => {});
});
