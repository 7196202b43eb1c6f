// The server's state (classes, model and progress), kept current by polling.

import { callApi, reportReadError, setError } from "./api.js";

const POLL_INTERVALS_MS = { training: 200, idle: 1000 };

export const state = {};
const subscriptions = [];
let pollTimer;
let lastRequestId = 0;
let lastAppliedId = 0;

/** Call `listener` whenever the value of one of the state's `keys` changes. */
export function watchState(keys, listener) {
  subscriptions.push({ keys, listener });
}

export async function refreshState() {
  clearTimeout(pollTimer);
  const requestId = ++lastRequestId;
  const newState = await callApi("state").catch(reportReadError);
  if (requestId === lastRequestId) {
    const interval = newState?.is_training ? POLL_INTERVALS_MS.training : POLL_INTERVALS_MS.idle;
    pollTimer = setTimeout(refreshState, interval);
  }
  if (!newState || requestId < lastAppliedId) return;
  lastAppliedId = requestId;
  setError("read", "");

  const hasChanged = (key) => JSON.stringify(newState[key]) !== JSON.stringify(state[key]);
  const affected = subscriptions.filter(({ keys }) => keys.some(hasChanged));
  Object.assign(state, newState);
  for (const { listener } of affected) listener();
}
