// Runs in a board's frame. Finds, for each legal action, the clicks that lead to it and the words on its control.
function survey(legal) {
  const CONTROLS = "[data-action], [data-pick]";
  const SPOTS = [0.5, 0.25, 0.75, 0.08, 0.92];
  const controls = [...document.querySelectorAll(`#board :is(${CONTROLS})`)];
  const wanted = new Set(legal);
  const found = new Map();

  // Only what a person could scroll. scrollIntoView would also reveal what `overflow: hidden` has cut off.
  const bringIntoView = (control) => {
    for (let box = control.parentElement; box; box = box.parentElement) {
      const isPage = box === document.documentElement;
      if (!isPage && !/auto|scroll/.test(getComputedStyle(box).overflow)) continue;
      const inner = control.getBoundingClientRect();
      const outer = isPage ? new DOMRect(0, 0, innerWidth, innerHeight) : box.getBoundingClientRect();
      const [left, top] = [inner.left - outer.left, inner.top - outer.top];
      (isPage ? window : box).scrollBy({ left, top, behavior: "instant" });
    }
  };

  const spotOn = (control) => {
    const { left, top, width, height } = control.getBoundingClientRect();
    for (const down of SPOTS) {
      for (const across of SPOTS) {
        const [x, y] = [across * width, down * height];
        if (document.elementFromPoint(left + x, top + y)?.closest(CONTROLS) !== control) continue;
        return { index: controls.indexOf(control), x: x - control.clientLeft, y: y - control.clientTop };
      }
    }
    return null;
  };

  const reach = (control) => spotOn(control) ?? (bringIntoView(control), spotOn(control));
  const revealedBy = (control) => control.closest("[data-after]")?.dataset.after ?? null;

  const explore = (clicks, picked) => {
    const next = new Map();
    for (const control of controls) {
      if (revealedBy(control) !== (picked.at(-1) ?? null) || control.ariaDisabled !== "false") continue;
      const { action, pick } = control.dataset;
      const spot = reach(control);
      if (spot && wanted.has(action)) {
        const way = found.get(action) ?? { action, clicks: [...clicks, spot], labels: [] };
        way.labels.push(control.ariaLabel ?? "", control.innerText ?? control.textContent);
        found.set(action, way);
      } else if (spot && pick !== undefined && !picked.includes(pick)) next.set(pick, [control, spot]);
    }
    for (const [pick, [control, spot]] of next) {
      if (found.size === wanted.size) return;
      control.dispatchEvent(new MouseEvent("click", { bubbles: true }));
      explore([...clicks, spot], [...picked, pick]);
    }
  };

  const dropPicks = () => dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
  // A piece that is still moving would be measured where it does not stay.
  for (const one of document.getAnimations()) if (one.effect.getComputedTiming().endTime < Infinity) one.finish();
  dropPicks();
  explore([], []);
  dropPicks();
  return [...found.values()];
}
