// Workers, memory and stages, as rows over one axis of time.

import { h } from "./dom.js";
import { bytes, count, duration, most, percent, plural, roughly, withoutDirectory } from "./units.js";

const COLOURS = 8;
const LANE = 16; // pixels

export function timelineView(p, chosen) {
  const whole = Math.max(p.elapsed_ns, 1);
  const x = (ns) => `${((100 * ns) / whole).toFixed(3)}%`;
  const stages = new Map(p.stages.map((stage) => [stage.id, stage]));
  const operators = new Map(p.operators.map((op) => [op.id, op]));
  const slowestOf = (stage) => most((stage?.operators ?? []).filter((id) => operators.has(id)), (id) => operators.get(id).share);
  const look = (id) => `c${id % COLOURS}.${chosen === null || stages.get(id)?.operators?.includes(chosen) ? "" : "faint"}`;

  const bar = (span, lane) => h(`rect.${look(span.stage)}.${span.failed ? "failed" : ""}`, {
    x: x(span.start_ns), width: x(Math.max(span.end_ns - span.start_ns, whole / 1000)), y: lane * LANE + 1, height: LANE - 2, rx: 2,
    "data-operator": slowestOf(stages.get(span.stage)),
  }, h("title", null, `Stage ${span.stage}: ${stages.get(span.stage)?.name}\n${plural(span.tasks, "task")}, ${
    duration(span.end_ns - span.start_ns)}${span.failed ? ", failed" : ""}`));

  const workerRow = ([worker, spans]) => {
    const free = []; // when each lane is, since a node runs several tasks at once
    const bars = spans.map((span) => {
      const found = free.findIndex((at) => at <= span.start_ns);
      const lane = found < 0 ? free.length : found;
      free[lane] = span.end_ns;
      return bar(span, lane);
    });
    return row(".worker", h("span", { title: worker }, worker), h("svg", { height: free.length * LANE }, bars),
      plural(spans.reduce((tasks, span) => tasks + span.tasks, 0), "task"));
  };
  const stageRow = (stage) => row(".stage",
    h("button.link", { "data-operator": slowestOf(stage), title: stage.name }, h(`i.swatch.${look(stage.id)}`), withoutDirectory(stage.name)),
    h("svg", { height: LANE }, stage.elapsed_ns > 0
      && bar({ stage: stage.id, start_ns: stage.start_ns, end_ns: stage.start_ns + stage.elapsed_ns, tasks: stage.done }, 0)),
    progress(stage, p.state === "running"));

  const workers = [...Map.groupBy(p.spans, (span) => span.worker)].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  return [
    h("header", null, h("h3", null, "Timeline")),
    h("div.rows", null, row(".axis", "", ticks(whole).map((at) => h("span", { style: `left: ${x(at)}` }, duration(at))), "")),
    h("div.rows", { id: "workers", tabindex: 0, "aria-label": "Tasks of each worker" }, workers.map(workerRow)),
    h("div.rows", { id: "memory" }, memoryRow(p, whole)),
    h("div.rows", { id: "stages", "aria-label": "Stages" }, p.stages.map(stageRow)),
  ];
}

const row = (kind, label, chart, note) => h(`div.row${kind}`, null, h("div.label", null, label), h("div.chart", null, chart), h("div.note", null, note));

function progress(stage, running) {
  if (stage.ended || !running) return plural(stage.rows, "row", roughly);
  if (stage.left_ns > 0) return `${percent(stage.fraction)}, ${duration(stage.left_ns)} left`;
  return stage.tasks > 0 ? `${count(stage.done)} of ${plural(stage.tasks, "task")}` : plural(stage.rows, "row", roughly);
}

function ticks(whole) {
  const units = [...Array.from({ length: 10 }, (_, power) => 10 ** power), 60e9, 3600e9];
  const steps = units.flatMap((unit) => [1, 2, 5, 10, 30].map((n) => n * unit)).sort((a, b) => a - b);
  const step = steps.find((each) => whole / each <= 7) ?? whole / 5;
  return Array.from({ length: Math.ceil((0.94 * whole) / step) }, (_, i) => i * step);
}

// Against a limit that is far away the curve would be flat, so then the peak sets the scale.
function memoryRow(p, whole) {
  const near = p.memory_limit > 0 && p.peak_memory > p.memory_limit / 10;
  const ceiling = Math.max(p.peak_memory, near ? p.memory_limit : 1) * 1.1;
  const y = (n) => (100 - (100 * n) / ceiling).toFixed(2);
  const steps = p.memory.map((sample) => `V${y(sample.bytes)}H${((100 * sample.at_ns) / whole).toFixed(2)}`).join("");
  const against = p.memory_limit > 0 ? `${percent(p.peak_memory / p.memory_limit)} of the ${bytes(p.memory_limit)} limit` : "";
  return row(".memory", [h("span", null, "Memory"), h("small", null, against)],
    h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": "Memory over time" },
      h("path", { d: `M0 100${steps}V100` }),
      near && h("line", { x1: 0, x2: 100, y1: y(p.memory_limit), y2: y(p.memory_limit) }, h("title", null, "The limit"))),
    `peak ${bytes(p.peak_memory)}`);
}
