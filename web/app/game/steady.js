// Keeps a focused field at its height in the window while what is above it grows or shrinks.

/**
 * A browser's own scroll anchoring holds whatever is at the top of the window, which may be above the change.
 * @param {HTMLElement} field
 * @param {AbortSignal} signal Ends it.
 */
export function holdSteady(field, signal) {
  const measure = () => {
    const { top, bottom } = field.getBoundingClientRect();
    return { top, inPage: top + scrollY, isSeen: bottom > 0 && top < innerHeight };
  };
  let last = measure();
  const settle = () => {
    const now = measure();
    const hasMoved = Math.abs(now.inPage - last.inPage) >= 1;
    if (hasMoved && last.isSeen && document.activeElement === field) scrollBy(0, now.top - last.top);
    last = measure();
  };
  const sizes = new ResizeObserver(settle);
  sizes.observe(document.body);
  addEventListener("scroll", settle, { signal });
  field.addEventListener("focus", () => (last = measure()), { signal });
  signal.addEventListener("abort", () => sizes.disconnect());
}
