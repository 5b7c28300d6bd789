// A scatter plot for each type of outlier, and the heat map of DLOF factors.

const PLOT = { width: 380, height: 250, left: 58, right: 20, top: 8, bottom: 42 };
const HEAT = { rows: 40, columns: 16 };

function outliersSection(table, showFindings) {
  const lead = "Rows whose numbers lie far from the others' by DLOF, in types by the columns where they stand out. " +
    "Solid dots are also findings. Hollow ones are unusual, but the audit did not call them wrong.";
  const { outliers } = table;
  if (!outliers?.worst.length) {
    return section("outliers", "Outliers", lead, card(empty(outliers ? "DLOF finds no outlier." : "There are no numbers to plot.")));
  }
  const rowOf = ({ file, place }) => `${file}:${place}`;
  const flagged = new Set(table.findings.map(rowOf));
  for (const outlier of outliers.worst) outlier.isFinding = flagged.has(rowOf(outlier));
  const types = [...Map.groupBy(outliers.worst, (outlier) => outlier.type)]
    .sort(([one], [other]) => outliers.counts[other] - outliers.counts[one] || one - other);
  const unplotted = Object.keys(outliers.counts).length - types.length;
  return section("outliers", "Outliers", lead + (unplotted ? ` Not plotted: the ${counted(unplotted, "smallest type")}.` : ""),
    el("div", { class: "plots" }, types.map(([type, members]) => typeCard(table, type, members, showFindings))),
    heatMap(table, types));
}

// Features by how often they are in these outliers' subspaces, then by their factors.
function telling(features, members) {
  const weight = (name, at) => mean(members.map((each) => 100 * each.subspace.includes(name) + Math.log1p(each.factors[at] ?? 0)));
  const weights = features.map(weight);
  return features.map((_, at) => at).sort((one, other) => weights[other] - weights[one]);
}

function typeCard(table, type, members, showFindings) {
  const { features, sample, counts } = table.outliers;
  const [up, across] = telling(features, members);
  const subspace = features.filter((name) => members.filter((each) => each.subspace.includes(name)).length * 2 >= members.length);
  // With one feature there is no second axis, so the points are only spread out.
  const pair = (numbers, at) => [across === undefined ? (at * 0.618 + 0.5) % 1 : numbers[across], numbers[up]];
  const isWhole = (point) => point.every(Number.isFinite);
  const crowd = sample.map(pair).filter(isWhole);
  const marks = members.map((each, at) => [each, pair(each.numbers, at)]).filter(([, point]) => isWhole(point));
  const all = [...crowd, ...marks.map(([, point]) => point)];
  const x = axis(all.map((point) => point[0]), PLOT.left, PLOT.width - PLOT.right, features[across]);
  const y = axis(all.map((point) => point[1]), PLOT.height - PLOT.bottom, PLOT.top, features[up]);
  const dots = marks.map(([row, point]) =>
    svg("circle", { cx: x.at(point[0]), cy: y.at(point[1]), r: 4, ...(row.isFinding && { class: "found", onclick: () => showFindings({ row }) }) },
      svg("title", {}, `${capitalised(table.place)} ${placeLabel(table, row)}: ${row.reason}`)));
  const size = counted(counts[type], "row") + (marks.length < counts[type] ? `, ${marks.length} shown` : "");
  return card(
    el("h3", {}, `Type ${type}: ${(subspace.length ? subspace : [features[up]]).join(", ")}`, el("span", { class: "soft" }, ` · ${size}`)),
    svg("svg", { class: "plot", viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": `Outliers of type ${type}` },
      frame(x, y),
      svg("path", { class: "crowd", d: crowd.map((point) => `M${x.at(point[0])} ${y.at(point[1])}h0`).join("") }),
      dots.toReversed()));
}

// Logarithmic where positive numbers span more than two powers of ten, so that one far point does not flatten the rest.
function axis(numbers, start, end, name) {
  const [least, most] = numbers.length ? [Math.min(...numbers), Math.max(...numbers)] : [0, 1];
  const isLog = name !== undefined && least > 0 && most > 200 * least;
  const scaled = isLog ? Math.log10 : (number) => number;
  const span = scaled(most) - scaled(least) || Math.abs(most) || 1;
  const [low, high] = [scaled(least) - span * 0.06, scaled(least) + span * 1.06];
  const power = 10 ** Math.floor(Math.log10(span / 5));
  const step = Math.max(power * [1, 2, 5, 10].find((times) => power * times >= span / 5), isLog ? 1 : 0);
  const ticks = Array.from({ length: 7 }, (_, at) => (Math.ceil(low / step) + at) * step).filter((tick) => tick <= high);
  return {
    label: name === undefined ? "" : shortened(name, 26) + (isLog ? " (log)" : ""),
    ticks: name === undefined ? [] : ticks.map((tick) => (isLog ? 10 ** tick : tick)),
    at: (number) => Number((start + ((end - start) * (scaled(number) - low)) / (high - low)).toFixed(1)),
  };
}

function frame(x, y) {
  const [right, floor] = [PLOT.width - PLOT.right, PLOT.height - PLOT.bottom];
  const spelled = (tick) => tick.toLocaleString("en", {
    notation: Math.abs(tick) >= 1e15 ? "scientific" : Math.abs(tick) >= 1e4 ? "compact" : "standard", maximumSignificantDigits: 5,
  });
  const text = (attributes, content) => svg("text", { "text-anchor": "middle", ...attributes }, content);
  const grid = [...x.ticks.map((tick) => `M${x.at(tick)} ${PLOT.top}V${floor}`), ...y.ticks.map((tick) => `M${PLOT.left} ${y.at(tick)}H${right}`)];
  return [
    svg("path", { class: "grid", d: grid.join("") }),
    x.ticks.map((tick) => text({ x: x.at(tick), y: floor + 14 }, spelled(tick))),
    y.ticks.map((tick) => text({ x: PLOT.left - 6, y: y.at(tick) + 3.5, "text-anchor": "end" }, spelled(tick))),
    text({ x: (PLOT.left + right) / 2, y: PLOT.height - 11 }, x.label),
    text({ transform: `translate(18 ${(PLOT.top + floor) / 2}) rotate(-90)` }, y.label),
  ];
}

function heatMap(table, types) {
  const { features } = table.outliers;
  const rows = types.flatMap(([, members]) => members.slice(0, Math.ceil(HEAT.rows / types.length)));
  const columns = telling(features, rows).slice(0, HEAT.columns).sort((one, other) => one - other);
  const cell = (outlier, at) => {
    const factor = outlier.factors[at];
    const level = factor > 1 ? Math.min(1, Math.log10(factor)) : 0;
    const text = factor?.toLocaleString("en", factor < 100 ? { minimumFractionDigits: 1, maximumFractionDigits: 1 } : { notation: "compact" });
    return el("td", { class: `factor figure${outlier.subspace.includes(features[at]) ? " subspace" : ""}`, style: { "--level": `${level * 100}%` } }, text);
  };
  const head = el("tr", {}, el("th", {}, "Type"), el("th", {}, capitalised(table.place)),
    columns.map((at) => el("th", { class: "factor", title: features[at] }, shortened(features[at], 18))));
  const body = rows.map((outlier) => el("tr", { title: outlier.reason },
    el("th", {}, outlier.type), el("th", { class: "figure" }, placeLabel(table, outlier)), columns.map((at) => cell(outlier, at))));
  return card(el("h3", {}, "DLOF factors"),
    scrolling(el("table", { class: "heat" }, el("thead", {}, head), el("tbody", {}, body))),
    el("p", { class: "caption" }, "The worst rows of each type. A factor near 1 is ordinary; bold marks the row's subspace."));
}
