// Light or dark: the system's choice until the person makes their own.

import { recall, remember } from "./storage.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export const themeChanges = new EventTarget();
export const currentTheme = () => document.documentElement.dataset.theme ?? "light";

/** @param {string} [theme] */
function apply(theme = recall("theme") ?? (systemIsDark.matches ? "dark" : "light")) {
  document.documentElement.dataset.theme = theme;
  themeChanges.dispatchEvent(new Event("change"));
}

export function toggleTheme() {
  const theme = currentTheme() === "dark" ? "light" : "dark";
  remember("theme", theme);
  apply(theme);
}

systemIsDark.addEventListener("change", () => apply());
apply();
