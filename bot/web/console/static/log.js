// The log: its last entries, live, with search and paging over the rest.
import { $, get, serial, sync } from "./page.js";
import { el } from "./static/render.js";

const PAGE = 20;
const TYPING_MS = 250;
const words = { approved_by_user: "approved", rejected_by_user: "rejected", timeout: "timed out", granted: "by grant" };
const tones = {
  approved_by_user: "good", succeeded: "good", auto: "busy", granted: "busy", requested: "waiting", unknown: "waiting", timeout: "waiting",
  rejected_by_user: "bad", blocked: "bad", failed: "bad", refused: "bad", break_glass: "bad", unreadable: "bad", incident: "bad", paused: "bad",
};

const blank = () => ({ entries: [], room: PAGE, newest: 0, next: 0, reached: "", wantsOlder: false });
let log = blank();

export const restartLog = () => { log = blank(); };

function draw(entry) {
  const result = words[entry.result] ?? entry.result;
  const label = entry.event === "voted" ? `voted ${entry.result === "approved_by_user" ? "yes" : "no"}` : result || entry.event.replaceAll("_", " ");
  const tone = entry.event !== "voted" && tones[entry.result || entry.event];
  return el("li", {}, el("details", {},
    el("summary", {},
      el("span", { class: "pill", "data-tone": tone || "muted" }, label),
      el("span", { class: "what" }, entry.tool && el("b", {}, entry.tool), " ", el("bdi", {}, entry.gist)),
      el("span", { class: "when" }, entry.who && el("bdi", {}, `${entry.who} · `), entry.clock)),
    el("dl", {}, ...entry.fields.flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]))));
}

export const loadLog = serial(async () => {
  const [mine, search] = [log, $("search").value.trim()];
  const older = mine.wantsOlder && mine.next;
  mine.wantsOlder = false;
  let page;
  try {
    page = await get("log", older ? { search, before: mine.next } : { search, seen: mine.newest });
  } catch (error) {
    $("log-note").textContent = error.message;
    return;
  }
  if (mine !== log) return;
  if (older) {
    log.entries.push(...page.entries);
    log.room = Math.max(PAGE, log.entries.length);
    Object.assign(log, { next: page.next, reached: page.reached });
  } else if (!log.newest || page.next) {
    // The first page, or so much is new that it does not join up with what is shown.
    Object.assign(log, page);
  } else {
    log.entries.unshift(...page.entries);
    log.newest = page.newest;
  }
  // What someone has opened to read stays, however much comes in.
  if (log.entries.length > log.room && !$("entries").querySelector("[open]")) {
    log.entries.length = log.room;
    Object.assign(log, { next: log.entries.at(-1).seq, reached: log.entries.at(-1).clock });
  }
  sync($("entries"), log.entries, (entry) => entry.seq, draw);

  const none = search ? "No entry matches." : "Nothing has happened here yet.";
  const note = log.next ? `${log.entries.length ? "Back" : "Nothing, back"} to ${log.reached}.` : log.entries.length ? "That is all." : none;
  if ($("log-note").textContent !== note) $("log-note").textContent = note;
  $("older").hidden = !log.next;
});

let typing;
$("search").addEventListener("input", () => {
  restartLog();
  clearTimeout(typing);
  typing = setTimeout(loadLog, TYPING_MS);
});
$("older").addEventListener("click", () => {
  log.wantsOlder = true;
  loadLog();
});
