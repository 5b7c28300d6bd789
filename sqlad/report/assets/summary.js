// The figures at the top, the problems, and the list of columns.

function summarySection(table, showFindings) {
  const problems = table.problems.filter((problem) => problem.score !== null);
  const remarks = table.problems.filter((problem) => problem.score === null);
  return el("section", { id: "summary" },
    el("h1", {}, table.title),
    el("p", { class: "lead" }, verdict(table)),
    table.notes.map((note) => el("p", { class: "note" }, note)),
    tiles(table, problems),
    problems.length > 0 && el("div", { class: "split" }, problemList(problems, showFindings), columnTally(table, showFindings)),
    remarks.length > 0 && card(el("h3", {}, "Also worth a look"), el("table", {}, remarks.map((remark) =>
      el("tr", {}, el("td", {}, kindLabel(remark.kind)), el("td", {}, remark.reason))))));
}

const judgedCount = (table) => table.columns.filter((column) => column.why_not_judged === null).length;

function verdict(table) {
  const count = table.findings.length;
  if (!table.rows) return "The table has no rows, so nothing was judged.";
  if (!judgedCount(table)) return "No column could be judged. The list of columns says why.";
  if (!count) return "No cell looks wrong.";
  return `${counted(count, "cell")} ${count === 1 ? "looks" : "look"} wrong, in ${counted(table.byColumn.size, "column")}.`;
}

function tiles(table, problems) {
  const tile = (label, number, aside) =>
    el("div", {}, el("span", { class: "soft" }, label), el("b", {}, figure(number), aside && el("small", {}, aside)));
  const share = (table.flaggedRows / table.rows).toLocaleString("en", { style: "percent", maximumSignificantDigits: 2 });
  return el("div", { class: "card tiles" },
    tile("Findings", table.findings.length, problems.length > 0 && `in ${counted(problems.length, "group")}`),
    tile("Rows flagged", table.flaggedRows, table.flaggedRows > 0 && share),
    tile("Rows checked", table.rows),
    tile("Columns judged", judgedCount(table), `of ${figure(table.columns.length)}`));
}

function problemList(problems, showFindings) {
  const body = el("tbody");
  const more = growing(body, problems, 6, (problem) => {
    const { column_name: column, kind, observed } = problem;
    const varies = observed === null && kind !== "missing";
    return activeRow(() => showFindings({ column, kind, observed }), { title: problem.reason },
      el("td", { class: "name" }, column),
      el("td", {}, kindLabel(kind)),
      el("td", {}, varies ? el("span", { class: "soft" }, "several values") : change(problem)),
      el("td", { class: "figure end soft" }, counted(problem.affected_rows, "row")));
  });
  return card(el("h3", {}, "Problems"), scrolling(el("table", {}, body)), more);
}

function columnTally(table, showFindings) {
  const columns = [...table.byColumn].sort((one, other) => other[1].length - one[1].length);
  const list = el("div");
  const more = growing(list, columns, 7, ([column, findings]) => {
    const kinds = [...Map.groupBy(findings, (finding) => finding.kind)].map(([kind, some]) =>
      el("i", { "data-kind": kind, title: `${kind}: ${figure(some.length)}`, style: { flex: some.length } }));
    return el("button", { class: "tally", onclick: () => showFindings({ column }) },
      el("span", { title: column }, column),
      el("span", { class: "stack", style: { width: `${(100 * findings.length) / columns[0][1].length}%` } }, kinds),
      el("span", { class: "figure" }, figure(findings.length)));
  });
  return card(el("h3", {}, "Findings by column"), list, more);
}

function columnsSection(table) {
  const rows = table.columns.map(({ name, role, note, why_not_judged: why }) =>
    el("tr", {},
      el("td", { class: "name" }, name),
      el("td", {}, role),
      el("td", { class: "soft" }, why === null ? note : `Not judged: ${why}`),
      el("td", { class: "figure end" }, why === null ? figure(table.byColumn.get(name)?.length ?? 0) : "–")));
  const head = el("tr", {}, ["Column", "Taken for", "Why"].map((name) => el("th", {}, name)), el("th", { class: "end" }, "Findings"));
  return section("columns", "Columns", "What each column was taken for. --role changes that, and --exclude leaves a column out.",
    card(scrolling(el("table", {}, el("thead", {}, head), el("tbody", {}, rows)))));
}
