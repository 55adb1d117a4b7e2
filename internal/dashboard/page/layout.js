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

/**
 * Gives each box a column and a row. A first input lies straight below its operator, so the rows that stream through
 * a chain of joins make one line. Other inputs are stacked in the next column, which keeps even a bushy plan narrow.
 */
export function place({ roots, boxes }) {
  const top = { children: roots, column: 0, row: roots.length > 1 ? 0 : -1 };
  for (const box of [...boxes.toReversed(), top]) {
    const [first, ...others] = box.children;
    let beside = 0; // how many rows the others take
    for (const child of others) {
      Object.assign(child, { right: 1, down: beside });
      beside += child.height;
    }
    // `stem` is how many of a subtree's rows come before it first branches. Those can share rows with the others.
    if (first) Object.assign(first, { right: 0, down: Math.max(1, beside - first.stem) });
    box.height = first ? Math.max(beside, first.down + first.height) : 1;
    box.stem = others.length > 0 ? 0 : 1 + (first?.stem ?? Infinity);
  }
  for (const box of [top, ...boxes]) {
    for (const child of box.children) Object.assign(child, { column: box.column + child.right, row: box.row + child.down });
  }
}
