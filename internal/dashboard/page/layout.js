// From a profile's operators to boxes on a grid. Nothing here touches the page.

/**
 * Returns the tree of boxes. An operator that is `shown` has its own, and each connected set of the others shares one.
 * A box is known by the ID of its topmost operator.
 */
export function fold(operators, shown) {
  const boxOf = new Map();
  const parentOf = new Map(operators.flatMap((op) => (op.inputs ?? []).map((input) => [input, op])));
  const byId = new Map(operators.map((op) => [op.id, op]));
  const roots = [];
  for (const stack = operators.filter((op) => !parentOf.has(op.id)).reverse(); stack.length > 0;) {
    const op = stack.pop();
    const above = parentOf.get(op.id);
    const parent = above && boxOf.get(above.id);
    if (parent && !shown(above) && !shown(op)) {
      parent.operators.push(op);
      boxOf.set(op.id, parent);
    } else {
      const box = { id: op.id, operators: [op], parent, children: [] };
      (parent?.children ?? roots).push(box);
      boxOf.set(op.id, box);
    }
    stack.push(...(op.inputs ?? []).map((id) => byId.get(id)).reverse());
  }
  return { roots, boxOf, boxes: [...new Set(boxOf.values())] };
}

// A column takes about as much room as this many rows.
const ROWS_PER_COLUMN = 3;

/**
 * Gives each box a column and a row. A first input lies straight below its operator, so the rows that stream through
 * a chain of joins make one line, and what each join builds hangs to its right.
 */
export function place({ roots, boxes }) {
  const top = { children: roots, column: 0, row: -1 };
  for (const box of [...boxes.toReversed(), top]) pack(box);
  for (const box of [top, ...boxes]) {
    for (const child of box.children) Object.assign(child, { column: box.column + child.right, row: box.row + child.down });
  }
}

// Sets the children's places relative to a box, and its outline: the last column that it takes in each row.
// Every outline's first column is 0 or more, so it is enough to keep a child's left edge clear of those before it.
function pack(box) {
  const [first, ...others] = box.children;
  const arrange = (drop) => {
    const outline = [0, ...Array(drop).fill(0), ...(first?.outline ?? [])];
    const rights = others.map((child) => {
      const right = 1 + Math.max(...outline.slice(1, 1 + child.outline.length));
      child.outline.forEach((last, row) => (outline[1 + row] = right + last));
      return right;
    });
    return { drop, outline, rights, cost: ROWS_PER_COLUMN * Math.max(0, ...rights) + drop };
  };
  // Lowering the first input lets the others sit beside its line, where they would have to stand clear of its branches.
  const drops = Array.from({ length: 1 + Math.max(0, ...others.map((child) => child.outline.length)) }, (_, drop) => drop);
  const best = drops.map(arrange).reduce((a, b) => (b.cost < a.cost ? b : a));
  box.outline = best.outline;
  if (first) Object.assign(first, { right: 0, down: 1 + best.drop });
  others.forEach((child, i) => Object.assign(child, { right: best.rights[i], down: 1 }));
}
