// Building blocks. Strings only ever become text nodes or attribute values, so data is never read as markup.
"use strict";

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach(([key, each]) => node.style.setProperty(key, each));
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

const el = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const figure = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
const chance = (share) => `${Math.min(99, Math.round(share * 100))}%`;
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

const kindLabel = (kind) => el("span", { class: "kind", "data-kind": kind }, kind);
const empty = (text) => el("p", { class: "empty" }, text);
const card = (...children) => el("div", { class: "card" }, children);
const scrolling = (child) => el("div", { class: "scroll" }, child);

function section(id, title, lead, ...children) {
  return el("section", { id }, el("h2", {}, title), el("p", { class: "lead" }, lead), children);
}

function valueLabel(value, tone) {
  if (value === null || value === "") return el("span", { class: `value null ${tone}` }, value ?? "NULL", value === "" && "empty");
  return el("span", { class: `value ${tone}` }, shortened(value, 80));
}

// For an outlier the suggestion is only what is typical, so it is not shown as a repair.
function change({ kind, observed, suggested }) {
  if (suggested === null) return valueLabel(observed, "wrong");
  const [link, tone] = kind === "outlier" ? ["usually", "typical"] : ["→", "right"];
  return [valueLabel(observed, "wrong"), el("span", { class: "arrow" }, link), el("wbr"), valueLabel(suggested, tone)];
}

// A table row that acts as a button.
function activeRow(act, attributes, ...cells) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    act();
  };
  return el("tr", { tabindex: 0, onclick: () => String(getSelection()) || act(), onkeydown, ...attributes }, cells);
}

// The first few items in `holder`, and a button that adds more.
function growing(holder, items, first, draw) {
  let shown = 0;
  const button = el("button", { class: "more", onclick: () => add(100) });
  function add(count) {
    holder.append(...items.slice(shown, (shown += count)).map(draw));
    button.hidden = shown >= items.length;
    button.textContent = `Show more (${figure(items.length - shown)})`;
  }
  add(items.length <= first + 1 ? first + 1 : first);
  return button;
}

function placeLabel(table, { file, place }) {
  return table.files.length > 1 ? `${table.files[file]}:${place}` : String(place);
}
