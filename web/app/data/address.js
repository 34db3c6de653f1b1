// The data page keeps its filters and its place in the list in its address, for reload, Back and a copied link.

/** @returns {{filters: Record<string, string>, page: number}} As anyone may have typed them. Pages count from 0. */
export function readAddress() {
  const { page, ...filters } = Object.fromEntries(new URLSearchParams(location.search));
  return { filters, page: /^[1-9]\d{0,8}$/.test(page) ? Number(page) - 1 : 0 };
}

/**
 * @param {Record<string, string>} filters
 * @param {number} page
 */
export function writeAddress(filters, page) {
  if (location.pathname !== "/data") return; // Back has been pressed, and the next screen is on its way.
  const url = new URL(location.href);
  url.search = String(new URLSearchParams({ ...filters, ...(page > 0 && { page: String(page + 1) }) }));
  if (url.href !== location.href) history.replaceState(history.state, "", url);
}
