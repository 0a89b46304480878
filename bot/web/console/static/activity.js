// Charts of calls by result and of time to decision, with the same figures as a table.
import { $, count, get, serial, view } from "./page.js";
import { el } from "./static/render.js";
import { showUse } from "./tools.js";

const RESULTS = [
  ["approved_by_user", "approved"], ["auto", "auto"], ["granted", "by grant"], ["rejected_by_user", "rejected"],
  ["timeout", "timed out"], ["blocked", "blocked"], ["cancelled", "cancelled"],
];
// A summary that took the bot a second to make is not asked for again for ten.
const REST = 10;

const chosen = () => $("periods").querySelector(":checked");
export const setPeriod = (period) => { $("periods").querySelector(`[value="${period}"]`).checked = true; };

function briefly(ms) {
  const s = ms / 1000;
  if (s < 120) return `${s.toFixed(s < 10 ? 1 : 0)} s`;
  return s < 7200 ? `${Math.round(s / 60)} min` : `${(s / 3600).toFixed(1)} h`;
}

const total = (bucket) => Object.values(bucket.decisions).reduce((sum, n) => sum + n, 0);
const spell = (decisions) => RESULTS.filter(([key]) => decisions[key]).map(([key, name]) => `${decisions[key]} ${name}`).join(", ");

function piece(kind, share) {
  const node = el("i", { "data-series": kind });
  node.style.height = `${share * 100}%`;
  return node;
}

function chart({ title, headline, top, label, buckets, bar, tip, legend }) {
  return el("figure", { class: "chart" },
    el("figcaption", {}, el("span", { class: "label" }, title), el("p", {}, ...headline)),
    el("div", { class: "plot", role: "img", "aria-label": label }, el("span", { class: "top" }, top),
      el("div", { class: "bars" }, ...buckets.map((b) => el("div", { title: `${b.start}: ${tip(b) || "none"}` }, ...bar(b))))),
    el("p", { class: "axis", "aria-hidden": "true" }, el("span", {}, buckets[0].start), el("span", {}, "now")),
    el("ul", { class: "legend" }, ...legend.map(([kind, name]) => el("li", {}, el("i", { "data-series": kind }), name))));
}

function callsChart({ calls, decisions, buckets, step }, results) {
  const top = Math.max(...buckets.map(total));
  return chart({
    title: "Calls by result", headline: [el("b", {}, count(calls, "call"))], top: `${top} in ${step}`, buckets,
    label: `Calls in steps of ${step}: ${spell(decisions)}. The table below has each step.`,
    bar: (b) => results.filter(([key]) => b.decisions[key]).map(([key]) => piece(key, b.decisions[key] / top)),
    tip: (b) => spell(b.decisions),
    legend: results.map(([key, name]) => [key, `${decisions[key]} ${name}`]),
  });
}

function waitChart({ wait, buckets }) {
  const top = Math.max(1, ...buckets.map((b) => b.wait.p90));
  return chart({
    title: "Time to decision", headline: [el("b", {}, briefly(wait.median)), " typically"], top: briefly(top), buckets,
    label: `Half of ${count(wait.count, "decision")} took up to ${briefly(wait.median)}, and nine in ten up to ${briefly(wait.p90)}. The table below has each step.`,
    bar: (b) => (b.wait.count ? [piece("median", b.wait.median / top), b.wait.p90 > b.wait.median && piece("p90", (b.wait.p90 - b.wait.median) / top)] : []),
    tip: (b) => b.wait.count && `median ${briefly(b.wait.median)}, 9 in 10 within ${briefly(b.wait.p90)}`,
    legend: [["median", "median"], ["p90", `9 in 10 within ${briefly(wait.p90)}`]],
  });
}

function table({ buckets, step }, results) {
  const waited = (b, key) => (b.wait.count ? briefly(b.wait[key]) : "–");
  return el("table", {}, el("caption", {}, `Steps of ${step}. Those with no call are left out.`),
    el("thead", {}, el("tr", {}, ...["From", ...results.map(([, name]) => name), "median wait", "9 in 10"].map((name) => el("th", { scope: "col" }, name)))),
    el("tbody", {}, ...buckets.filter(total).map((b) => el("tr", {}, el("th", { scope: "row" }, b.start),
      ...[...results.map(([key]) => String(b.decisions[key] ?? 0)), waited(b, "median"), waited(b, "p90")].map((cell) => el("td", {}, cell))))));
}

let shown;

function show(activity, period) {
  const when = activity.from ? `since ${activity.from}` : `in ${period}`;
  showUse(activity.uses, when);
  const json = JSON.stringify([activity, period]);
  if (shown === json) return;
  shown = json;
  $("figures").hidden = !activity.calls;
  if (!activity.calls) return $("charts").replaceChildren(el("p", { class: "empty" }, `No call was decided ${activity.from ? when : `in the last ${period}`}.`));
  const results = RESULTS.filter(([key]) => activity.decisions[key]);
  $("charts").replaceChildren(...[
    activity.from && el("p", { class: "flags" }, `The log is long, so this counts only ${when}.`),
    callsChart(activity, results),
    activity.wait.count && waitChart(activity),
    activity.flags && el("ul", { class: "flags", "aria-label": "Worth a look" }, ...activity.flags.map((flag) => el("li", {}, flag))),
  ].filter(Boolean));
  $("figures").lastElementChild.replaceChildren(table(activity, results));
}

let rest = { asked: "", until: 0 };
let later;

export const loadActivity = serial(async () => {
  const question = () => `${view.chat} ${chosen().value}`;
  const [asked, began] = [question(), performance.now()];
  clearTimeout(later);
  if (document.hidden) return;
  if (asked === rest.asked && began < rest.until) {
    later = setTimeout(loadActivity, rest.until - began);
    return;
  }
  try {
    const activity = await get("activity", { period: chosen().value });
    rest = { asked, until: began + REST * (performance.now() - began) };
    if (asked === question()) show(activity, chosen().labels[0].textContent);
  } catch (error) {
    shown = "";
    $("charts").replaceChildren(el("p", { class: "empty" }, error.message));
  }
});

$("periods").addEventListener("change", loadActivity);
