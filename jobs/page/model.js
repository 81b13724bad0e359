// The facts that nncv wrote, as a tree of items. The page's scripts are joined into one module, this one first.
const facts = JSON.parse(document.getElementById("facts").textContent);
const { nodes } = facts;
const severities = ["error", "warning", "note"];

function abbreviated(number) {
  return number.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
}

const sum = (a, b) => a + b;
const measures = {
  macs: { label: "multiply-adds", combine: sum, text: (count) => `${abbreviated(count)} multiply-adds` },
  parameters: { label: "parameters", combine: sum, text: (count) => `${abbreviated(count)} parameters` },
  milliseconds: { label: "time", combine: sum, text: (time) => `${time.toPrecision(3)} ms` },
  error: { label: "error", combine: Math.max, text: (share) => `error ${(100 * share).toPrecision(2)}%` },
};
const measured = ["macs", "parameters", facts.measure].filter(Boolean);

for (const finding of facts.findings) {
  const node = nodes[finding.node];
  if (node) node.findings = [...(node.findings ?? []), finding];
}

/** A block with no name is called after the ops that do its work. */
function nameByOps(leaves) {
  const weights = new Map();
  for (const node of leaves)
    weights.set(node.op, (weights.get(node.op) ?? 0) + 1 + (node.macs ?? 0) + (node.parameters ?? 0));
  const ops = [...weights.keys()].sort((a, b) => weights.get(b) - weights.get(a));
  return ops.slice(0, 3).join(", ") + (ops.length > 3 ? ", \u2026" : "");
}

let itemCount = 0;

/** Links an item to its block, and gives a block the totals of its nodes. */
function grown(stored, parent) {
  const item = typeof stored === "number" ? nodes[stored] : stored;
  Object.assign(item, { id: `item${itemCount++}`, parent });
  if (!item.items) return Object.assign(item, { title: item.isPort ? item.name : item.op, leaves: [item] });

  item.items = item.items.map((inner) => grown(inner, item));
  item.leaves = item.items.flatMap((inner) => inner.leaves);
  item.findings = item.items.flatMap((inner) => inner.findings ?? []);
  item.title = (item.repeats ? `${item.repeats} \u00d7 ` : "") + (item.label || nameByOps(item.leaves));
  for (const key of measured)
    item[key] = item.items.reduce((total, inner) => measures[key].combine(total, inner[key] ?? 0), 0);
  return item;
}

const whole = grown(facts.whole, null);
whole.isOpen = true;

function shownItems(block = whole) {
  return block.items.flatMap((item) => (item.isOpen ? [item, ...shownItems(item)] : [item]));
}

/** The node itself, or the folded block that it is in. */
function standIn(node) {
  let shown = node;
  for (let block = node.parent; block; block = block.parent) if (!block.isOpen) shown = block;
  return shown;
}

/** One for each pair of shown items, with the shapes of all that passes between them. */
function shownEdges() {
  const edges = new Map();
  for (const [source, target, shape] of facts.edges) {
    const [from, to] = [standIn(nodes[source]), standIn(nodes[target])];
    if (from === to) continue;
    const key = `${from.id} ${to.id}`;
    if (!edges.has(key)) edges.set(key, { from, to, shapes: new Set() });
    edges.get(key).shapes.add(shape);
  }
  return [...edges.values()];
}

/** Opens the largest blocks, while what is shown still fits. */
function foldTo(fits) {
  const [mostItems, mostTries] = [40, 8];
  for (const item of shownItems()) item.isOpen = false;
  const tried = new Set();
  while (tried.size < mostTries) {
    const shown = shownItems();
    const closed = shown.filter(
      (item) => item.items && !tried.has(item) && shown.length + item.items.length <= mostItems,
    );
    const largest = closed.sort((a, b) => b.leaves.length - a.leaves.length)[0];
    if (!largest || largest.leaves.length < nodes.length / 4) return;
    tried.add(largest);
    largest.isOpen = true;
    largest.isOpen = fits();
  }
}

function matching(query) {
  const words = query.toLowerCase().split(/\s+/);
  const textOf = (node) => [
    node.op,
    node.name,
    ...[...(node.inputs ?? []).filter((input) => input.counts), ...(node.outputs ?? [])].map((value) => value.name),
  ];
  return nodes.filter((node) => {
    const text = textOf(node).join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}
