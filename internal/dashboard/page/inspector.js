import { h } from "./dom.js";
import { brief, slowest } from "./plan.js";
import { bytes, count, duration, percent } from "./units.js";

// A counter is left out while it is zero.
const COUNTERS = [
  ["CPU time", "cpu_ns", duration],
  ["In calls", "calls_ns", duration],
  ["Waiting for a server", "storage_ns", duration],
  ["Waiting for input", "waiting_ns", duration],
  ["Blocked on output", "blocked_ns", duration],
  ["Peak memory", "peak_memory", bytes],
  ["Read", "bytes_read", bytes],
  ["Pruned", "bytes_pruned", bytes],
  ["Spilled", "bytes_spilled", bytes],
  ["Shuffled", "bytes_shuffled", bytes],
  ["Requests", "requests", count],
  ["Retries", "retries", count],
  ["Bad rows", "bad_rows", count],
];

export function inspectorView(p, op) {
  const line = (name, value) => [h("dt", null, name), h("dd", null, value)];
  const { spread } = op;
  return [
    h("h4", null, "Where the time goes"),
    h("div", { id: "ranking" }, slowest(p, 5).map((each) => h("button", {
      "data-operator": each.id, "aria-pressed": String(each === op), style: `--share: ${100 * each.share}%`,
    }, h("span", null, h("small", null, `#${each.id} `), each.name, h("small", null, ` ${brief(each)}`)), h("b", null, percent(each.share))))),
    h("h4", { id: "operator" }, `#${op.id} ${op.name}`),
    op.detail && h("pre", { tabindex: 0 }, op.detail),
    h("dl", null,
      line("Rows", count(op.rows)),
      line("Estimated rows", count(op.estimated_rows)),
      COUNTERS.map(([name, counter, spell]) => op[counter] > 0 && line(name, spell(op[counter]))),
      spread?.tasks > 1 && [
        line("Tasks", count(spread.tasks)),
        line("Mean task", duration(spread.total_ns / spread.tasks)),
        line("Longest task", duration(spread.max_ns)),
      ]),
  ];
}
