/** Keeps the screen on. A browser lets go of the lock whenever the page is hidden. */
export function keepAwake(): void {
  const lock = (): void => {
    // A low battery, or a page without HTTPS, means no lock, and the face works all the same.
    if (!document.hidden) navigator.wakeLock?.request().catch(() => undefined);
  };
  document.addEventListener("visibilitychange", lock);
  // Safari grants it only after a tap.
  addEventListener("click", lock, { once: true });
  lock();
}
