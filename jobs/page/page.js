// The panel beside the picture, and what the mouse and the keyboard do.
const [view, panel, search, colour] = ["view", "panel", "search", "colour"].map((id) => document.getElementById(id));
let shown;
let selected = null;
let scale = 1;

function made(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const table = (rows) =>
  made("dl", {}, ...rows.flatMap(([name, value]) => [made("dt", {}, name), made("dd", {}, value)]));
const section = (heading, parts) => (parts.length > 0 ? [made("h3", {}, heading), ...parts] : []);
const link = (node, properties, ...children) =>
  made("button", { type: "button", onclick: () => reveal(node), ...properties }, ...children);

function describedValue(value) {
  const parts = [made("p", {}, `${value.name} `, made("span", { className: "faint" }, value.type))];
  if (value.values) parts.push(made("p", {}, value.values));
  if (value.notFinite) parts.push(made("p", { className: "error" }, `${value.notFinite} values are not finite`));
  if (!value.counts) return parts;
  const tallest = Math.max(...value.counts);
  const bars = value.counts.map((count) =>
    made("div", { style: `height: ${Math.ceil((100 * count) / tallest)}%`, title: count }),
  );
  const [low, high] = [value.low, value.high].map((bound) => Number(bound.toPrecision(4)));
  return [
    ...parts,
    made("p", { className: "faint" }, `from ${low} to ${high}`),
    made("div", { className: "histogram" }, ...bars),
  ];
}

function describedFinding(finding) {
  const properties = { className: finding.severity };
  return nodes[finding.node]
    ? link(nodes[finding.node], properties, finding.text)
    : made("p", properties, finding.text);
}

const keys = [
  ["Enter, double click", "open or fold a block"],
  ["\u2191 \u2193", "follow an edge"],
  ["\u2190 \u2192", "the previous or the next box"],
  ["Backspace", "fold the block around it"],
  ["/", "search"],
  ["+ \u2212", "zoom"],
  ["Escape", "back to this summary"],
];

function describe() {
  const item = selected ?? whole;
  const totals = measured.filter((key) => item[key]).map((key) => measures[key].text(item[key]));
  if (facts.assumesSizes && item.macs) totals.push("Free sizes count as 256, and the batch as 1.");
  const subtitle = item.items
    ? `${item.leaves.filter((node) => !node.isPort).length.toLocaleString("en")} nodes`
    : item.name;
  panel.replaceChildren(
    made("h2", {}, selected ? (item.op ?? item.title) : facts.title),
    made("p", { className: "faint" }, selected ? subtitle : `${facts.format}, ${subtitle}`),
    ...totals.map((text) => made("p", {}, text)),
    ...section("Findings", (selected ? (item.findings ?? []) : facts.findings).slice(0, 200).map(describedFinding)),
    ...section("Attributes", item.attributes ? [table(item.attributes)] : []),
    ...section("Inputs", (item.inputs ?? []).flatMap(describedValue)),
    ...section("Outputs", (item.outputs ?? []).flatMap(describedValue)),
    ...section("Keys", selected ? [] : [table(keys)]),
  );
}

function zoom(to) {
  scale = Math.min(Math.max(to, 0.1), 4);
  picture.setAttribute("width", shown.width * scale);
  picture.setAttribute("height", shown.height * scale);
}

function select(item, block = "nearest") {
  selected = item;
  picture.querySelector(".selected")?.classList.remove("selected");
  const element = item && document.getElementById(item.id);
  element?.classList.add("selected");
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block, inline: block });
  describe();
}

function redraw() {
  shown = draw(colour.value);
  zoom(scale);
  document.getElementById(selected?.id)?.classList.add("selected");
}

function toggle(block) {
  if (!block?.items || block === whole) return;
  block.isOpen = !block.isOpen;
  redraw();
  select(block);
}

function reveal(node) {
  for (let block = node.parent; block; block = block.parent) block.isOpen = true;
  redraw();
  select(node, "center");
}

function start() {
  const [pleasant, smallestLegible] = [0.8, 0.7];
  foldTo(() => fitsInto(view.clientWidth / pleasant, view.clientHeight / pleasant, colour.value));
  redraw();
  zoom(
    Math.max(
      Math.min(1, (view.clientHeight - 1) / shown.height, (view.clientWidth - 1) / shown.width),
      smallestLegible,
    ),
  );
  select(null);
}

function showMatches() {
  const most = 100;
  if (!search.value.trim()) return describe();
  const found = matching(search.value.trim());
  panel.replaceChildren(
    made("h2", {}, `${found.length.toLocaleString("en")} found${found.length > most ? `; the first ${most}` : ""}`),
    ...found
      .slice(0, most)
      .map((node) => link(node, {}, `${node.op} `, made("span", { className: "faint" }, node.name))),
  );
}

const beside = (step) => shown.items[shown.items.indexOf(selected) + step] ?? selected;
const actions = {
  ArrowDown: () => select(shown.edges.find((edge) => edge.from === selected)?.to ?? beside(1)),
  ArrowUp: () => select(shown.edges.find((edge) => edge.to === selected)?.from ?? beside(-1)),
  ArrowRight: () => select(beside(1)),
  ArrowLeft: () => select(beside(-1)),
  Enter: () => toggle(selected),
  " ": () => toggle(selected),
  Backspace: () => toggle(selected?.parent),
  Escape: () => select(null),
  "/": () => search.select(),
  "+": () => zoom(scale * 1.25),
  "-": () => zoom(scale / 1.25),
};

document.addEventListener("keydown", (event) => {
  const isForControl =
    event.target.matches("input, select") ||
    (event.target.matches("button") && event.key !== "/" && event.key !== "Escape");
  if (isForControl || event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
  event.preventDefault();
  actions[event.key]();
});
search.addEventListener("input", showMatches);
search.addEventListener("keydown", (event) => {
  const first = search.value.trim() && panel.querySelector("button");
  if (!first || (event.key !== "Enter" && event.key !== "ArrowDown")) return;
  event.preventDefault();
  event.key === "Enter" ? first.click() : first.focus();
});
// A click that scrolled the picture would make the second of a double click miss.
picture.addEventListener("focusin", (event) => {
  if (!event.target.item || event.target.item === selected) return;
  picture.querySelector(".selected")?.classList.remove("selected");
  event.target.classList.add("selected");
  selected = event.target.item;
  describe();
});
picture.addEventListener("dblclick", (event) => toggle(event.target.closest(".item")?.item));
colour.addEventListener("change", redraw);
document.getElementById("fold").addEventListener("click", start);
document.getElementById("larger").addEventListener("click", actions["+"]);
document.getElementById("smaller").addEventListener("click", actions["-"]);

document.title = facts.title;
document.getElementById("title").textContent = facts.title;
colour.append(new Option("op", "kind"), ...measured.map((key) => new Option(measures[key].label, key)));
colour.value = facts.measure ?? "kind";
start();
if (nodes[facts.focus]) reveal(nodes[facts.focus]);
