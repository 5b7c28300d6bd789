// The learned dependencies, in layers from left to right.

const NODE = { height: 32, gap: 44, letter: 7.4, longest: 22, down: 48, margin: 24 };

function dependenciesSection(table) {
  const lead = "An arrow runs from a column to one that it helps to predict, and is thicker where it tells more.";
  if (!table.dependencies.length) return section("dependencies", "Dependencies", lead, card(empty("No column was found to depend on another.")));
  const hint = "Point at a column to see what it depends on. A red figure counts its findings.";
  const caption = el("p", { class: "caption" }, hint);
  return section("dependencies", "Dependencies", lead,
    card(scrolling(graph(table, (text) => (caption.textContent = text ?? hint))), caption));
}

// Each column's layer and slot. An edge that spans layers gets a slot in each, so that it passes between the boxes.
function layOut(edges) {
  const names = [...new Set(edges.flatMap(({ parent, child }) => [parent, child]))];
  const nodes = new Map(names.map((name) => [name, { name, layer: 0, before: [], after: [] }]));
  const links = edges.map(({ parent, child }) => [nodes.get(parent), nodes.get(child)]);
  for (const _ of names) for (const [from, to] of links) to.layer = Math.max(to.layer, from.layer + 1);
  const routes = links.map(([from, to]) => {
    const between = Array.from({ length: Math.max(0, to.layer - from.layer - 1) }, (_, step) => ({ layer: from.layer + step + 1, before: [], after: [] }));
    const route = [from, ...between, to];
    route.slice(1).forEach((stop, at) => { stop.before.push(route[at]); route[at].after.push(stop); });
    return route;
  });
  const layers = [...Map.groupBy(new Set(routes.flat()), (stop) => stop.layer)].sort((one, other) => one[0] - other[0]).map(([, stops]) => stops);
  layers.forEach(spread);
  for (let sweep = 0; sweep < 4; sweep++) {
    for (const layer of layers.toReversed()) follow(layer, "after");
    for (const layer of layers) follow(layer, "before");
  }
  closeGaps(layers.flat());
  return { nodes, routes, layers };
}

const room = (stop) => (stop.name === undefined ? NODE.down / 3 : NODE.down);
const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;

// Moves each stop towards its neighbours on one side, which undoes most crossings.
function follow(layer, side) {
  for (const stop of layer) if (stop[side].length) stop.y = mean(stop[side].map((other) => other.y));
  spread(layer.sort((one, other) => one.y - other.y));
}

function spread(layer) {
  const wanted = mean(layer.map((stop) => (stop.y ??= 0)));
  layer.slice(1).forEach((stop, at) => (stop.y = Math.max(stop.y, layer[at].y + (room(stop) + room(layer[at])) / 2)));
  const shift = wanted - mean(layer.map((stop) => stop.y));
  for (const stop of layer) stop.y += shift;
}

// Parts of the graph that share no edge drift apart in the sweeps.
function closeGaps(stops) {
  stops.sort((one, other) => one.y - other.y);
  const gaps = stops.slice(1).map((stop, at) => Math.min(stop.y - stops[at].y, NODE.down));
  gaps.forEach((gap, at) => (stops[at + 1].y = stops[at].y + gap));
}

const countLabel = (table, name) => table.byColumn.get(name)?.length.toLocaleString("en", { notation: "compact" }) ?? "";

function graph(table, describe) {
  const edges = table.dependencies;
  const { nodes, routes, layers } = layOut(edges);
  const stops = layers.flat();
  const top = stops.reduce((least, stop) => Math.min(least, stop.y), Infinity) - NODE.height / 2 - NODE.margin;
  let left = NODE.margin;
  for (const layer of layers) {
    const letters = Math.max(...layer.map(({ name = "" }) => Math.min(name.length, NODE.longest) + countLabel(table, name).length));
    const boxWidth = 32 + letters * NODE.letter;
    for (const stop of layer) Object.assign(stop, { x: left, y: stop.y - top, width: boxWidth });
    left += boxWidth + NODE.gap;
  }
  const width = left - NODE.gap + NODE.margin;
  const height = stops.reduce((most, stop) => Math.max(most, stop.y), 0) + NODE.height / 2 + NODE.margin;

  const strongest = Math.max(...edges.map((edge) => edge.strength), 1e-9);
  const lines = edges.map((edge, at) => svg("path", {
    class: "edge", d: curve(routes[at]), "marker-end": "url(#arrow)", "stroke-width": 1 + 2 * Math.max(0, edge.strength / strongest),
  }));
  const point = (name) => {
    const parents = edges.filter((edge) => edge.child === name).map((edge) => edge.parent);
    const children = edges.filter((edge) => edge.parent === name).map((edge) => edge.child);
    picture.classList.toggle("pointed", name !== null);
    edges.forEach((edge, at) => lines[at].classList.toggle("near", edge.parent === name || edge.child === name));
    for (const [other, box] of boxes) box.classList.toggle("near", [name, ...parents, ...children].includes(other));
    const parts = [parents.length && `depends on ${parents.join(", ")}`, children.length && `helps to predict ${children.join(", ")}`];
    describe(name && `${name} ${parts.filter(Boolean).join(", and ")}.`);
  };
  const boxes = new Map([...nodes].map(([name, node]) => [name, nodeBox(node, countLabel(table, name), point)]));
  const arrow = svg("marker", { id: "arrow", markerUnits: "userSpaceOnUse", markerWidth: 8, markerHeight: 8, refX: 1, refY: 4, orient: "auto" },
    svg("path", { d: "M0 0L8 4L0 8z" }));
  // It shrinks a little to fit, and scrolls beyond that.
  const style = { width: "100%", "max-width": `${width}px`, "min-width": `${width * 0.75}px` };
  const picture = svg("svg", { class: "graph", viewBox: `0 0 ${width} ${height}`, style }, arrow, lines, [...boxes.values()]);
  return picture;
}

function curve(route) {
  const steps = route.slice(1).map((stop, at) => {
    const [from, isLast] = [route[at], at === route.length - 2];
    const middle = (from.x + from.width + stop.x) / 2 - 4;
    return `C${middle} ${from.y} ${middle} ${stop.y} ${stop.x - 8} ${stop.y}${isLast ? "" : `h${stop.width + 8}`}`;
  });
  return `M${route[0].x + route[0].width} ${route[0].y}${steps.join("")}`;
}

function nodeBox({ name, x, y, width }, count, point) {
  const [enter, leave] = [() => point(name), () => point(null)];
  return svg("g", { class: "node", tabindex: 0, transform: `translate(${x} ${y})`, onmouseenter: enter, onfocus: enter, onmouseleave: leave, onblur: leave },
    svg("title", {}, name),
    svg("rect", { y: -NODE.height / 2, width, height: NODE.height, rx: 8 }),
    svg("text", { x: 11 }, shortened(name, NODE.longest)),
    svg("text", { class: "count", x: width - 10 }, count));
}
