import { h } from "./dom.js";
import { isLive, nameOf } from "./list.js";
import { bytes, count, duration, plural, sum } from "./units.js";

export function overviewView(entry, p) {
  const total = (counter) => sum(p.operators, (op) => op[counter]);
  const figure = (name, value) => h("div", null, h("dt", null, name), h("dd", null, value));
  const ifAny = (name, value, spell) => value > 0 && figure(name, spell(value));
  return [
    h("header", null,
      h("h2", null, nameOf(entry)),
      h("span.state", { id: "state", role: "status", "data-state": p.state }, h("i.dot"), p.state),
      h("time", null, new Date(p.start).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" })),
      h("button", { id: "save", "data-do": "save" }, "Save profile"),
      h("button", { id: "export", "data-do": "export" }, "Perfetto trace"),
      isLive({ ...entry, state: p.state }) && h("button.danger", { id: "cancel", "data-do": "cancel" }, "Cancel")),
    p.text !== "" && h("details", { id: "text" }, h("summary", null, p.text.slice(0, 1000)), h("pre", { tabindex: 0 }, p.text.trim())),
    h("dl", { id: "figures" },
      figure("Elapsed", duration(p.elapsed_ns)),
      figure("Planning", duration(p.planning_ns)),
      figure("Result rows", count(p.rows)),
      figure("CPU time", duration(total("cpu_ns"))),
      figure("Peak memory", bytes(p.peak_memory)),
      ifAny("Read", total("bytes_read"), bytes),
      ifAny("Shuffled", total("bytes_shuffled"), bytes),
      ifAny("Spilled", total("bytes_spilled"), bytes),
      ifAny("Retries", total("retries"), count),
      ifAny("Bad rows", sum(p.bad_rows, (bad) => bad.rows), count)),
    p.error ? h("div.banner.bad", { id: "error" }, h("b", null, "Error"), h("pre", { tabindex: 0 }, p.error)) : bottleneck(p.bottleneck),
  ];
}

function bottleneck(b) {
  return b && h("div.banner", { id: "bottleneck" },
    h("b", null, "Bottleneck"),
    h("p", null,
      b.operator ? h("button.link", { "data-operator": b.operator }, b.summary) : b.summary,
      b.advice && h("span", null, `Advice: ${b.advice}.`)));
}

export function problemsView(p) {
  const failures = p.failures.filter((failure) => failure.worker || failure.error !== p.error); // the banner has the query's own
  const table = (id, title, headings, rows) => rows.length > 0 && h("section.card", { id, "aria-label": title },
    h("header", null, h("h3", null, title)),
    h("div.scroll", { tabindex: 0 }, h("table", null,
      h("thead", null, h("tr", null, headings.map((text) => h("th", null, text)))),
      h("tbody", null, rows.map((row) => h("tr", null, row.map((text) => h("td", null, text))))))));
  return [
    table("failures", "Failed tasks", ["At", "Worker", "Error"], failures.map((failure) => [
      duration(failure.at_ns), [failure.worker, failure.stage && `stage ${failure.stage}`].filter(Boolean).join(", "), failure.error,
    ])),
    table("bad-rows", "Bad rows", ["Count", "Source", "The first of them"], p.bad_rows.map((bad) => [plural(bad.rows, "row"), bad.source, bad.first])),
  ];
}
