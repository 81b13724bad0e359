// Lays the shown items out with dagre, and draws them. Whatever comes from the model is set as text.
const picture = document.getElementById("picture");
const ruler = document.createElement("canvas").getContext("2d");

function drawn(tag, attributes, ...children) {
  const element = document.createElementNS(picture.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function clipped(text, most = 44) {
  return text.length > most ? `\u2026${text.slice(1 - most)}` : text;
}

function widthOf(text, font) {
  ruler.font = `${font} system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

function captionsOf(item, colouring) {
  const own = item.items ? `${item.leaves.length.toLocaleString("en")} nodes` : item.isPort ? item.op : item.name;
  const arrow = item.items ? (item.isOpen ? "\u25be " : "\u25b8 ") : "";
  // A path says the most at its end, and a list of ops at its start.
  const title =
    item.label || item.title.length <= 44 || !item.items ? clipped(item.title) : `${item.title.slice(0, 43)}\u2026`;
  return [arrow + title, item[colouring] ? measures[colouring].text(item[colouring]) : clipped(own, 30)];
}

function tintOf(item, colouring, most) {
  if (measures[colouring])
    return `color-mix(in oklab, var(--heat) ${most ? (100 * (item[colouring] ?? 0)) / most : 0}%, var(--card))`;
  if (item.isPort) return "var(--paper)";
  const hue = [...(item.op ?? nameByOps(item.leaves).split(",")[0])].reduce(
    (hash, letter) => (hash * 31 + letter.codePointAt(0)) % 360,
    0,
  );
  return `color-mix(in oklab, oklch(0.7 0.15 ${hue}) 22%, var(--card))`;
}

/** Moves everything down that lies below the top of an open block. */
function makeRoomForTitles(graph, openBlocks) {
  const titleHeight = 14;
  const tops = [...new Set(openBlocks.map((block) => graph.node(block.id)).map((box) => box.y - box.height / 2))];
  const lowered = (y) => y + titleHeight * tops.filter((top) => top < y - 0.5).length;
  for (const box of graph.nodes().map((id) => graph.node(id))) {
    const [top, bottom] = [box.y - box.height / 2, box.y + box.height / 2].map(lowered);
    Object.assign(box, { y: (top + bottom) / 2, height: bottom - top });
  }
  for (const edge of graph.edges().map((ends) => graph.edge(ends)))
    for (const point of [edge, ...edge.points]) point.y = lowered(point.y);
  graph.graph().height = lowered(graph.graph().height);
}

function laidOut(items, edges, colouring) {
  const graph = new dagre.graphlib.Graph({ compound: true }).setGraph({
    ranksep: 14,
    nodesep: 24,
    edgesep: 14,
    marginx: 24,
    marginy: 24,
  });
  for (const item of items) {
    const [title, detail] = captionsOf(item, colouring);
    graph.setNode(
      item.id,
      item.isOpen ? {} : { width: Math.max(widthOf(title, "600 13px"), widthOf(detail, "11px")) + 24, height: 34 },
    );
    if (item.parent !== whole) graph.setParent(item.id, item.parent.id);
  }
  for (const edge of edges) {
    const [shape, ...others] = [...edge.shapes].sort((a, b) => b.length - a.length);
    edge.label = clipped(shape, 60) + (others.length > 0 ? ` +${others.length}` : "");
    graph.setEdge(edge.from.id, edge.to.id, { width: widthOf(edge.label, "11px"), height: 12, labeloffset: 4 });
  }
  dagre.layout(graph);
  makeRoomForTitles(
    graph,
    items.filter((item) => item.isOpen),
  );
  return graph;
}

function fitsInto(width, height, colouring) {
  const size = laidOut(shownItems(), shownEdges(), colouring).graph();
  return size.width <= width && size.height <= height;
}

function drawnEdge(edge, { points, x, y, width }) {
  const corners = points.slice(1, -1).map((point, k) => {
    const next = points[k + 2];
    return `Q${point.x} ${point.y} ${(point.x + next.x) / 2} ${(point.y + next.y) / 2}`;
  });
  const d = `M${points[0].x} ${points[0].y}${corners.join("")}L${points.at(-1).x} ${points.at(-1).y}`;
  const label = drawn(
    "text",
    { class: "shape", x: x - width / 2, y },
    edge.label,
    drawn("title", {}, [...edge.shapes].join("\n")),
  );
  return drawn("g", {}, drawn("path", { class: "edge", d }), label);
}

function drawnItem(item, box, colouring, most) {
  const { x, y, width, height } = box;
  const [title, detail] = captionsOf(item, colouring);
  const kinds = ["item", item.items && "block", item.isOpen && "open", item.isPort && "port"].filter(Boolean);
  const group = drawn(
    "g",
    {
      id: item.id,
      class: kinds.join(" "),
      transform: `translate(${x} ${y})`,
      tabindex: 0,
      role: "button",
      "aria-label": `${item.title}, ${detail}`,
    },
    drawn("rect", { x: -width / 2, y: -height / 2, width, height }),
    drawn(
      "text",
      item.isOpen ? { class: "title", x: 6 - width / 2, y: 10 - height / 2 } : { class: "title", y: -6 },
      title,
    ),
    drawn("text", { class: "detail", y: 9 }, item.isOpen ? "" : detail),
  );
  if (item.items) group.setAttribute("aria-expanded", Boolean(item.isOpen));
  group.style.setProperty("--tint", tintOf(item, colouring, most));
  const worst = severities.find((severity) => item.findings?.some((finding) => finding.severity === severity));
  if (worst && !item.isOpen) group.append(drawn("circle", { class: worst, cx: width / 2, cy: -height / 2, r: 5 }));
  return Object.assign(group, { item });
}

/** Returns the picture's size, and what is in it. */
function draw(colouring) {
  const [items, edges] = [shownItems(), shownEdges()];
  const graph = laidOut(items, edges, colouring);
  const most = items.reduce((largest, item) => Math.max(largest, (!item.isOpen && item[colouring]) || 0), 0);
  const boxes = (isOpen) =>
    items
      .filter((item) => Boolean(item.isOpen) === isOpen)
      .map((item) => drawnItem(item, graph.node(item.id), colouring, most));
  picture.replaceChildren(
    drawn(
      "marker",
      { id: "arrow", viewBox: "0 0 6 6", refX: 6, refY: 3, markerWidth: 6, markerHeight: 6, orient: "auto" },
      drawn("path", { d: "M0 0L6 3L0 6z" }),
    ),
    ...boxes(true),
    ...edges.map((edge) => drawnEdge(edge, graph.edge(edge.from.id, edge.to.id))),
    ...boxes(false),
  );
  const { width, height } = graph.graph();
  picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
  return { width, height, items, edges };
}
