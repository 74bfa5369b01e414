/** Whether requests are waiting. The worker can tell without a turn of its event loop only where memory is shared. */
let unread: Int32Array | undefined;

/** The caller's thread adds one to `counter` for each request that it posts. */
export function watchInbox(counter: Int32Array): void {
  unread = counter;
}

export function markRead(): void {
  if (unread) Atomics.sub(unread, 0, 1);
}

export function hasUnread(): boolean {
  return unread !== undefined && Atomics.load(unread, 0) > 0;
}
