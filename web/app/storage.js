// Browser storage, which can be blocked or full. The page then just forgets.

/** @typedef {"localStorage" | "sessionStorage"} Area The second is this tab's own. */

/**
 * @param {string} key
 * @param {Area} [area]
 */
export function recall(key, area = "localStorage") {
  try {
    return JSON.parse(window[area].getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {unknown} value Null forgets it.
 * @param {Area} [area]
 * @returns {boolean} Whether the browser took it.
 */
export function remember(key, value, area = "localStorage") {
  try {
    if (value === null) window[area].removeItem(key);
    else window[area].setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** @param {string} prefix */
export function rememberedKeys(prefix) {
  try {
    return Object.keys(localStorage).filter((key) => key.startsWith(prefix));
  } catch {
    return [];
  }
}
