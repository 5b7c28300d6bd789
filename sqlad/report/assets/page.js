// Puts the sections together for the chosen table.

const tables = JSON.parse(document.getElementById("data").textContent).map((table) => {
  const findings = table.findings.map((values, rank) => {
    const finding = { rank, text: null };
    table.fields.forEach((field, at) => (finding[field] = values[at]));
    return finding;
  });
  return { ...table, findings, byColumn: Map.groupBy(findings, (finding) => finding.column_name) };
});

function showTable(table) {
  const list = new FindingList(table);
  const showFindings = (filter) => list.show(filter);
  document.title = `${table.title} · sqlad audit`;
  document.querySelector("main").replaceChildren(
    summarySection(table, showFindings),
    list.node,
    dependenciesSection(table),
    outliersSection(table, showFindings),
    columnsSection(table));
}

tables.sort((one, other) => other.findings.length - one.findings.length);
const chooser = document.getElementById("table");
chooser.append(...tables.map((table) => el("option", {}, `${table.title} (${figure(table.findings.length)})`)));
chooser.hidden = tables.length < 2;
chooser.addEventListener("input", () => showTable(tables[chooser.selectedIndex]));

document.getElementById("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
});

showTable(tables[0]);
