// The log: one row a call, live, with filters that are kept in the address.
import { $, address, get, serial, sync } from "./page.js";
import { el } from "./static/render.js";

const TYPING_MS = 250;
// A page that took the bot a second to find is not asked for again for three.
const REST = 3;
const tones = Object.fromEntries(Object.entries({
  good: ["approved", "succeeded"],
  busy: ["auto", "by grant"],
  waiting: ["waiting", "unknown", "timed out"],
  bad: ["rejected", "blocked", "failed", "refused", "break glass", "unreadable", "incident", "paused"],
}).flatMap(([tone, labels]) => labels.map((label) => [label, tone])));

const fields = [...$("filters").querySelectorAll("[name]")];
const filters = () => Object.fromEntries(fields.map(({ name, value }) => [name, value.trim()]).filter(([, value]) => value));

// Once older rows are asked for, the list stands still.
const blank = () => ({ entries: [], next: "", reached: "", wantsOlder: false, still: false, restUntil: 0 });
let log = blank();
let later;

export const restartLog = () => { log = blank(); };

// keepInAddress sets or, for an empty value, removes parameters.
export function keepInAddress(values) {
  const url = new URL(location);
  for (const [name, value] of Object.entries(values)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  history.replaceState(null, "", url);
}

const opened = () => new Set([...$("entries").querySelectorAll("[open]")].map((node) => Number(node.dataset.seq)));
const pill = (label) => el("span", { class: "pill", "data-tone": tones[label] ?? "muted" }, label);

function drawStep(step) {
  return el("li", {}, pill(step.label),
    el("span", {}, step.who && el("b", {}, el("bdi", {}, step.who)), " ", el("bdi", {}, step.gist)), el("span", { class: "when" }, step.clock));
}

function draw(row) {
  const outcome = row.outcome && el("span", { class: "risk", "data-tone": tones[row.outcome] }, row.outcome);
  return el("li", {}, el("details", { "data-seq": row.seq, open: opened().has(row.seq) },
    el("summary", { "data-focus": "row" },
      pill(row.label),
      el("span", { class: "what" }, row.tool && el("b", {}, row.tool), " ", el("bdi", {}, row.gist)), " ",
      el("span", { class: "who" }, el("bdi", {}, row.who), outcome && " · ", outcome), " ",
      el("span", { class: "when" }, row.clock)),
    row.steps && el("ol", { class: "steps", "aria-label": "Steps" }, ...row.steps.map(drawStep)),
    el("dl", {}, ...row.fields.flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]))));
}

function show(note) {
  sync($("entries"), log.entries, (row) => row.seq, draw);
  if ($("log-note").textContent !== note) $("log-note").textContent = note;
  $("older").hidden = !log.next;
  $("newest").hidden = !log.still;
  $("export").hidden = !log.entries.length;
  $("export").href = address("export", filters());
}

export const loadLog = serial(async () => {
  const [mine, asked, began] = [log, filters(), performance.now()];
  const older = mine.wantsOlder && mine.next;
  mine.wantsOlder = false;
  clearTimeout(later);
  if (!older && mine.still) return;
  if (!older && began < mine.restUntil) {
    later = setTimeout(loadLog, mine.restUntil - began);
    return;
  }
  let page;
  try {
    page = await get("log", { ...asked, ...(older && { before: older }) });
  } catch (error) {
    if (mine === log) show(error.message);
    return;
  }
  if (mine !== log) return;
  // What someone has opened to read stays, however much comes in.
  const open = opened();
  const kept = log.entries.filter(({ seq }) => older || open.has(seq));
  const entries = [...new Map([...kept, ...page.entries].map((row) => [row.seq, row])).values()].sort((a, b) => b.seq - a.seq);
  Object.assign(log, page, { entries, still: Boolean(older), restUntil: began + REST * (performance.now() - began) });

  const none = Object.keys(asked).length ? "No entry matches." : "Nothing has happened here yet.";
  show(log.next ? `${entries.length ? "Back" : "Nothing, back"} to ${log.reached}.` : entries.length ? "That is all." : none);
});

for (const field of fields) {
  const value = new URLSearchParams(location.search).get(field.name) ?? "";
  if (field.options && ![...field.options].some((option) => option.value === value)) field.add(new Option(value));
  field.value = value;
}

let typing;
$("filters").addEventListener("input", () => {
  restartLog();
  clearTimeout(typing);
  typing = setTimeout(() => {
    keepInAddress(Object.fromEntries(fields.map(({ name, value }) => [name, value.trim()])));
    loadLog();
  }, TYPING_MS);
});
$("older").addEventListener("click", () => {
  log.wantsOlder = true;
  loadLog();
});
$("newest").addEventListener("click", () => {
  restartLog();
  loadLog();
});
