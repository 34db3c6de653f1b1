// Finds where `::before` and `::after` are. They have no geometry of their own to ask for, and real elements in their
// place would upset selectors such as `:first-child`. So each becomes a CSS anchor, with a probe stretched over it.

const MOST_PSEUDO_ELEMENTS = 800;

/** @typedef {{style: CSSStyleDeclaration, bounds: Edges}} Pseudo */

/**
 * @param {HTMLElement} board
 * @returns {{found: Map<Element, Record<string, Pseudo>>, complete: boolean}}
 */
function measurePseudoElements(board) {
  /** @type {Map<Element, Record<string, Pseudo>>} */
  const found = new Map();
  if (!/:(before|after)/i.test(document.getElementById("game-style")?.textContent ?? ""))
    return { found, complete: true };
  const all = [board, ...board.querySelectorAll("*")]
    .slice(0, MOST_ELEMENTS)
    .filter((host) => host instanceof HTMLElement)
    .flatMap((host) => ["::before", "::after"].map((which) => ({ host, which, style: getComputedStyle(host, which) })))
    .filter(
      ({ host, style }) => !/^(none|normal)$/.test(style.content) && style.display !== "none" && host.checkVisibility(),
    );
  if (!all.length) return { found, complete: true };
  const wanted = all.slice(0, MOST_PSEUDO_ELEMENTS);
  const probes = document.createElement("paint-probes");
  const rules = wanted.map(({ host, which }, at) => {
    host.setAttribute(`data-paint-${at}`, "");
    const probe = probes.appendChild(document.createElement("paint-probe"));
    const edges = ["left", "top", "right", "bottom"].map(
      (edge) => `${edge}: anchor(--paint-${at} ${edge}, -9e4px) !important`,
    );
    probe.style.cssText = `all: initial !important; position: fixed !important; ${edges.join(";")}`;
    return `[data-paint-${at}]${which} { anchor-name: --paint-${at} !important }`;
  });
  probes.style.cssText = "all: initial !important; display: contents !important";
  document.documentElement.append(probes);
  withStyles(rules.join(""), () => {
    wanted.forEach(({ host, which, style }, at) => {
      const probed = probes.children[at].getBoundingClientRect();
      const bounds = probed.left > -8e4 && CSS.supports("anchor-name", "--a") ? probed : guessedPseudoBox(host, style);
      found.set(host, { ...found.get(host), [which]: { style, bounds } });
    });
  });
  probes.remove();
  for (const [at, { host }] of wanted.entries()) host.removeAttribute(`data-paint-${at}`);
  return { found, complete: wanted.length === all.length };
}

/** @type {(host: Element, style: CSSStyleDeclaration) => Edges} Without anchors: the right size, centred on its host. */
function guessedPseudoBox(host, style) {
  const [x, y] = centreOf(host.getBoundingClientRect());
  const [across, down] = [style.width, style.height].map(
    (size) => (Number.parseFloat(size) || Number.parseFloat(style.fontSize)) / 2,
  );
  return { left: x - across, top: y - down, right: x + across, bottom: y + down };
}

/** @param {string} content Computed. A counter's value is closed to scripts, so it shows as "#". */
function generatedText(content) {
  const parts = content.matchAll(/url\("(?:[^"\\]|\\.)*"\)|counters?\(.*?\)|"((?:[^"\\]|\\.)*)"| \/ .*/g);
  return [...parts]
    .map(
      ([whole, quoted]) =>
        quoted?.replace(/\\[\da-f]{1,6} ?/g, " ").replace(/\\(.)/g, "$1") ?? (whole.startsWith("counter") ? "#" : ""),
    )
    .join("");
}
