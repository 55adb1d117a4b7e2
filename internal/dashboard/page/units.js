const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;
const compact = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, notation: "compact" }).format;
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;

export function duration(ns) {
  const seconds = Math.round(ns / 1e9);
  if (seconds >= 3600) return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
  if (seconds >= 60) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  if (ns >= 999.5e6) return `${threeDigits(ns / 1e9)} s`;
  if (ns >= 999.5e3) return `${threeDigits(ns / 1e6)} ms`;
  return ns > 0 ? `${whole(ns / 1e3)} µs` : "0 s";
}

export function bytes(n) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  let unit = 0;
  for (; n >= 1000 && unit < units.length - 1; unit++) n /= 1024;
  return `${threeDigits(n)} ${units[unit]}`;
}

export const count = (n) => (n > 1e15 ? n.toExponential(2) : whole(n));
export const roughly = (n) => (n > 1e15 ? count(n) : compact(Math.round(n)));
export const plural = (n, noun, spell = count) => `${spell(n)} ${noun}${n === 1 ? "" : "s"}`;
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
export const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
export const most = (items, of) => items.reduce((best, item) => (of(item) > of(best) ? item : best), items[0]);

/** The start of a text, less the directories that would push the name of its first file out of sight. */
export const withoutDirectory = (text) => text.slice(0, 400).replace(/[^\s'"(]*[/\\](?=[^\s'"/\\*])/, "");
