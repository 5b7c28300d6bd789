// The findings. Only one page of them is ever in the document, which keeps any number quick.

const PAGE_ROWS = 25;
const collator = new Intl.Collator("en", { numeric: true });

class FindingList {
  constructor(table) {
    this.table = table;
    this.headings = this.makeHeadings();
    this.sorted = table.findings;
    this.body = el("tbody");
    this.pager = el("div", { class: "pager" });
    this.narrowing = el("button", { class: "button", title: "Remove this filter", onclick: () => this.narrow(null) });
    const oninput = () => this.filter();
    const choice = (label, all, options) =>
      el("select", { "aria-label": label, oninput }, el("option", { value: "" }, all),
        options.map(([value, text]) => el("option", { value }, text ?? value)));
    const distinct = (field) => [...new Set(table.findings.map((each) => each[field]))].sort().map((value) => [value]);
    this.search = el("input", { type: "search", "aria-label": "Search", placeholder: "Search values, keys and reasons", oninput });
    this.column = choice("Column", "All columns", distinct("column_name"));
    this.kind = choice("Kind", "All kinds", distinct("kind"));
    this.score = choice("Score", "Any score", [0.75, 0.9, 0.99].map((least) => [least, `${chance(least)} or more`]));
    this.node = section("findings", "Findings", "Each is one cell. Open it to see its row and the evidence.",
      table.findings.length ? this.makeCard() : card(empty("There are no findings.")));
    this.headings[0].cell.ariaSort = "descending";
    this.narrow(null);
  }

  makeCard() {
    const head = el("thead", {}, el("tr", {}, this.headings.map((heading) => heading.cell)));
    return card(el("div", { class: "filters" }, this.search, this.narrowing, this.column, this.kind, this.score),
      scrolling(el("table", { class: "findings" }, head, this.body)), this.pager);
  }

  // Each has a label, what it sorts by, and its cell in a row.
  makeHeadings() {
    const { table } = this;
    const key = table.columns.find((column) => column.role === "key")?.name;
    const keyOf = ((at) => (finding) => finding.record[at] ?? "")(table.recordColumns.indexOf(key));
    const meter = (score) => el("span", { class: "meter" }, el("i", { style: { width: `${score * 100}%` } }));
    return [
      ["Score", (each) => -each.rank, "figure", (each) => [meter(each.score), chance(each.score)]],
      [capitalised(table.place), (each) => each.file * 2 ** 36 + each.place, "figure soft", (each) => placeLabel(table, each)],
      key && [shortened(key, 24), keyOf, "figure", (each) => shortened(keyOf(each), 24)],
      ["Column", (each) => each.column_name, "name", (each) => each.column_name],
      ["Kind", (each) => each.kind, null, (each) => kindLabel(each.kind)],
      ["Value", (each) => each.observed ?? "", "change", change],
      ["Reason", (each) => each.reason, "reason", (each) => each.reason],
    ].filter(Boolean).map(([label, sortsBy, style, draw]) => {
      const heading = { sortsBy, style, draw };
      heading.cell = el("th", {}, el("button", { onclick: () => this.sort(heading) }, label));
      return heading;
    });
  }

  sort(heading) {
    const sign = heading.cell.ariaSort === "ascending" ? -1 : 1;
    for (const other of this.headings) other.cell.ariaSort = null;
    heading.cell.ariaSort = sign > 0 ? "ascending" : "descending";
    // Sorting the distinct values spares most calls of the collator, which is slow.
    const groups = Map.groupBy(this.table.findings, heading.sortsBy);
    const values = [...groups.keys()];
    const compare = values.every((value) => !isNaN(value)) ? (one, other) => one - other : collator.compare;
    this.sorted = values.sort((one, other) => sign * compare(one, other)).flatMap((value) => groups.get(value));
    this.filter();
  }

  // Called from other parts of the page, with a column and kind, a value, or a row.
  show({ column = "", kind = "", observed = null, row = null }) {
    [this.column.value, this.kind.value, this.search.value, this.score.value] = [column, kind, "", ""];
    if (row) this.narrow([`${this.table.place} ${placeLabel(this.table, row)}`, (each) => each.file === row.file && each.place === row.place]);
    else this.narrow(observed === null ? null : [shortened(observed, 24), (each) => each.observed === observed]);
    this.node.scrollIntoView();
  }

  narrow(labelAndTest) {
    const [label, test] = labelAndTest ?? ["", () => true];
    this.isWanted = test;
    this.narrowing.hidden = !labelAndTest;
    this.narrowing.textContent = `${label} ×`;
    this.filter();
  }

  filter() {
    const [column, kind, least] = [this.column.value, this.kind.value, Number(this.score.value)];
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const text = (each) => (each.text ??= [each.place, each.suggested, each.reason, ...each.record].join("\n").toLowerCase());
    this.matching = this.sorted.filter((each) =>
      (!column || each.column_name === column) && (!kind || each.kind === kind) && each.score >= least &&
      this.isWanted(each) && words.every((word) => text(each).includes(word)));
    this.turnTo(0);
  }

  turnTo(start) {
    const total = this.matching.length;
    const page = this.matching.slice(start, start + PAGE_ROWS);
    const turn = (label, to) => el("button", {
      class: "button",
      disabled: to < 0 || to >= total ? "" : null,
      onclick: () => { this.turnTo(to); this.node.scrollIntoView(); },
    }, label);
    this.body.replaceChildren(...page.map((finding) => this.makeRow(finding)));
    this.pager.replaceChildren(
      el("span", { role: "status" }, total ? `${figure(start + 1)}–${figure(start + page.length)} of ${figure(total)}` : "No finding matches."),
      ...(total > PAGE_ROWS ? [turn("Previous", start - PAGE_ROWS), turn("Next", start + PAGE_ROWS)] : []));
  }

  makeRow(finding) {
    const toggle = () => {
      const isOpen = row.ariaExpanded === "true";
      row.ariaExpanded = String(!isOpen);
      if (isOpen) row.nextSibling.remove();
      else row.after(el("tr", { class: "detail" }, el("td", { colspan: this.headings.length }, detail(this.table, finding))));
    };
    const cells = this.headings.map(({ style, draw }) => el("td", { class: style }, draw(finding)));
    const row = activeRow(toggle, { "aria-expanded": "false" }, cells);
    return row;
  }
}

function detail(table, { column_name: blamed, context, record, suggested, confidence, evidence }) {
  const cells = table.recordColumns.map((name, at) =>
    el("div", { class: name === blamed ? "blamed" : context.includes(name) ? "context" : null },
      el("dt", {}, name), el("dd", { class: record[at] === null ? "null" : null }, record[at] ?? "NULL")));
  return [
    el("dl", { class: "record" }, cells),
    context.length > 0 && el("p", {}, `It stands out beside ${context.join(", ")}.`),
    suggested !== null && confidence >= 0.01 &&
      el("p", {}, `The chance that the true value is `, valueLabel(suggested, "right"), ` is ${chance(confidence)}.`),
    evidence?.condition && el("p", {}, `${figure(evidence.agree ?? 0)} of ${counted(evidence.total ?? 0, "training row")} hold the suggestion where `,
      el("code", { class: "value" }, evidence.condition)),
  ];
}
