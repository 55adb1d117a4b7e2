import { h } from "./dom.js";
import { duration } from "./units.js";

export const isLive = (entry) => !isSaved(entry) && ["planning", "running"].includes(entry.state);
const isSaved = (entry) => entry.key.startsWith("saved");

export const nameOf = (entry) => entry.file || `Query ${entry.id}`;

/** Returns the entries by heading, in the order of the page. */
export const grouped = (entries) => ({
  Running: entries.filter(isLive),
  Ended: entries.filter((entry) => !isLive(entry) && !isSaved(entry)),
  Saved: entries.filter(isSaved),
});

export function listView(entries, current) {
  return Object.entries(grouped(entries)).map(([heading, group]) => group.length > 0 && [
    h("h2", { id: `heading-${heading}` }, heading, h("span", null, group.length)),
    group.map((entry) => h("a", {
      id: `entry-${entry.key}`,
      href: `#${entry.key}`,
      "aria-current": entry.key === current && "page",
      "data-state": entry.state,
    },
    h("i.dot", { role: "img", "aria-label": entry.state, title: entry.state }),
    h("b", null, nameOf(entry)),
    h("span", null, duration(entry.planning_ns + entry.elapsed_ns)),
    h("code", null, entry.text))),
  ]);
}
