import { byId, h, show } from "./dom.js";
import { fold, place } from "./layout.js";
import { bytes, duration, most, percent, plural, roughly, sum, withoutDirectory } from "./units.js";

const [WIDTH, HEIGHT, COLUMN, ROW, MARGIN] = [216, 58, 256, 74, 16];
const SMALL_PLAN = 12; // operators, above which quick ones are folded
const SLOWEST = 8; // how many are shown for their time
const LEGIBLE = 0.8; // the least zoom that is chosen unasked

export const busy = (op) => op.cpu_ns + op.calls_ns + op.storage_ns;
export const slowest = (p, n) => p.operators.filter((op) => op.share >= 0.005).sort((a, b) => b.share - a.share).slice(0, n);

/** The graph of one query, with what its viewer has chosen. */
export class Plan {
  chosen = null; // an operator's ID; until there is one, the slowest stands in
  #element = byId("plan");
  #shown = new Set(); // only grows while a query runs, so that boxes do not come and go
  #unfolded = false;
  #zoom = null;
  #centred = false;
  #rows = new Map(); // at the last refresh
  #flowing = new Set();

  update(profile, live) {
    this.profile = profile;
    const { operators } = profile;
    this.#flowing = new Set(operators.filter((op) => live && op.rows > (this.#rows.get(op.id) ?? 0)).map((op) => op.id));
    this.#rows = new Map(operators.map((op) => [op.id, op.rows]));
    for (const op of [...slowest(profile, SLOWEST), ...operators.filter((op) => op.bad_rows || op.retries || op.bytes_spilled)]) {
      this.#shown.add(op.id);
    }
  }

  get selected() {
    const { operators, bottleneck } = this.profile;
    return operators.find((op) => op.id === (this.chosen ?? bottleneck?.operator)) ?? most(operators, (op) => op.share);
  }

  draw() {
    const { operators } = this.profile;
    byId("plan-card").hidden = operators.length === 0;
    if (operators.length === 0) return;
    const selected = this.selected;
    const small = operators.length <= SMALL_PLAN;
    byId("unfold").hidden = small;
    byId("unfold").textContent = this.#unfolded ? "Fold quick steps" : `Show all ${operators.length} steps`;
    this.tree = fold(operators, (op) => small || this.#unfolded || this.#shown.has(op.id));
    place(this.tree);

    const { boxes, boxOf } = this.tree;
    this.width = left(most(boxes, left)) + WIDTH + MARGIN;
    this.height = top(most(boxes, top)) + HEIGHT + MARGIN;
    const zoom = this.#scale();
    const hottest = most(operators, (op) => op.share).share || 1;
    show(this.#element, h("div.sheet", { style: `width: ${this.width}px; height: ${this.height}px; zoom: ${zoom}` },
      h("svg", { width: this.width, height: this.height, "aria-hidden": "true" },
        boxes.map((box) => box.parent && edge(box, this.#flowing.has(box.id)))),
      boxes.map((box) => boxView(box, box === boxOf.get(selected.id), hottest))));
    if (!this.#centred && selected.share > 0) this.#centre();
  }

  #fitting() {
    const tallest = parseFloat(getComputedStyle(this.#element).maxHeight);
    return Math.min(1, (this.#element.clientWidth - 2) / this.width, (tallest - 2) / this.height);
  }

  #scale = () => this.#zoom ?? Math.max(this.#fitting(), LEGIBLE);
  #box = () => byId(`box-${this.tree.boxOf.get(this.selected.id).id}`);

  // Scrolls only the graph, where scrollIntoView would move the page too.
  #centre() {
    const [box, view] = [this.#box(), this.#element].map((element) => element.getBoundingClientRect());
    this.#element.scrollBy((box.left + box.right - view.left - view.right) / 2, (box.top + box.bottom - view.top - view.bottom) / 2);
    this.#centred = true;
  }

  focus() {
    this.#box().focus({ preventScroll: true });
    this.#box().scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** Selects an operator, and takes it out of its fold. */
  choose(id) {
    this.chosen = id;
    this.#shown.add(id);
  }

  /** Selects a box, and unfolds it if it is a fold. */
  open(id) {
    this.chosen = id;
    for (const op of this.tree.boxOf.get(id).operators) this.#shown.add(op.id);
  }

  move(key) {
    const box = this.tree.boxOf.get(this.selected.id);
    const [right, down] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[key];
    const thatWay = this.tree.boxes.filter((other) => other.column === box.column + right && (!down || Math.sign(other.row - box.row) === down));
    const next = right < 0 && thatWay.includes(box.parent) ? box.parent : most(thatWay, (other) => -Math.abs(other.row - box.row));
    this.chosen = (next ?? box).id;
  }

  toggleFolds() {
    this.#unfolded = !this.#unfolded;
    this.#shown = new Set([this.selected.id]);
    this.#centred = false;
    this.update(this.profile, false);
  }

  /** Multiplies the zoom, or without a factor fits the whole graph. */
  zoom(factor) {
    this.#zoom = factor ? Math.min(Math.max(this.#scale() * factor, this.#fitting()), 2) : this.#fitting();
    this.#centred = false;
  }
}

const left = (box) => MARGIN + box.column * COLUMN;
const top = (box) => MARGIN + box.row * ROW;

// An edge runs the way of the rows, to the parent, and is as thick as their number has digits.
function edge(box, flowing) {
  const { parent } = box;
  const [x, y, middle] = [left(box), top(box) + HEIGHT / 2, top(parent) + HEIGHT / 2];
  const half = (COLUMN - WIDTH) / 2;
  const bend = `h${8 - half}q-8 0 -8 -8V${middle + 8}q0 -8 -8 -8`;
  const d = box.column === parent.column
    ? `M${x + WIDTH / 2} ${top(box)}V${top(parent) + HEIGHT}`
    : `M${x} ${y}${y === middle ? "" : bend}H${left(parent) + WIDTH}`;
  return h(`path.${flowing ? "flowing" : ""}`, { d, "stroke-width": 1 + Math.min(Math.log10(1 + box.operators[0].rows), 10) / 2 });
}

function boxView(box, selected, hottest) {
  const [op, ...rest] = box.operators;
  const share = sum(box.operators, (each) => each.share);
  const heat = most(box.operators, (each) => each.share).share / hottest;
  const attributes = {
    id: `box-${box.id}`, role: "treeitem", "data-box": box.id, "aria-selected": String(selected), tabindex: selected ? 0 : -1,
    style: `left: ${left(box)}px; top: ${top(box)}px; width: ${WIDTH}px; height: ${HEIGHT}px; --heat: ${heat.toFixed(2)}`,
  };
  const heading = (...name) => h("p", null, h("b", null, name), h("b.share", null, percent(share)));
  if (rest.length > 0) {
    const names = [...new Set(box.operators.map((each) => each.name))].join(", ");
    return h("div.box.folded", { ...attributes, "aria-expanded": "false", title: names },
      heading(`${box.operators.length} quick steps`), h("p.detail", null, names), h("p", null, plural(op.rows, "row", roughly)));
  }
  const warning = (op.bad_rows > 0 && `${roughly(op.bad_rows)} bad`) || (op.retries > 0 && `${roughly(op.retries)} retried`)
    || (op.bytes_spilled > 0 && `${bytes(op.bytes_spilled)} spilled`);
  return h("div.box", { ...attributes, title: op.detail },
    heading(h("small", null, `#${op.id} `), op.name),
    h("p.detail", null, brief(op)),
    h("p", null, h("span", null, plural(op.rows, "row", roughly)), warning ? h("em", null, warning) : h("span", null, duration(busy(op)))));
}

export const brief = (op) => (op.kind === "scan" ? withoutDirectory(op.detail ?? "") : op.detail ?? "");

/** Lets the mouse drag the graph by its background. */
export function allowDragging(element) {
  element.addEventListener("pointerdown", (event) => {
    const onScrollbar = event.target === element && (event.offsetX >= element.clientWidth || event.offsetY >= element.clientHeight);
    if (event.pointerType === "mouse" && event.button === 0 && !onScrollbar && !event.target.closest(".box")) element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (element.hasPointerCapture(event.pointerId)) element.scrollBy(-event.movementX, -event.movementY);
  });
}
