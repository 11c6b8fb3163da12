// Follows the system's theme until the reader switches it, and remembers that in the browser.

const THEME_KEY = "portico-map-theme";

// withStorage lets the page work where the browser refuses it storage.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function offerThemes() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const chosen = document.documentElement.dataset;
  const isDark = () => (chosen.theme ? chosen.theme === "dark" : system.matches);
  const label = () => (find("#theme").textContent = isDark() ? "Light theme" : "Dark theme");
  const stored = withStorage((storage) => storage.getItem(THEME_KEY));
  if (stored === "dark" || stored === "light") chosen.theme = stored;
  find("#theme").onclick = () => {
    chosen.theme = isDark() ? "light" : "dark";
    withStorage((storage) => storage.setItem(THEME_KEY, chosen.theme));
    label();
  };
  system.onchange = label;
  label();
}
