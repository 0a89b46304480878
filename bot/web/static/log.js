// Keeps the list of messages equal to the server's, and the newest in view unless a card is being read.
import { el, plain, renderCard, renderFile, renderText } from "./render.js";
import { steadily } from "./steady.js";

const [log, scroller, content, latest] = ["log", "scroller", "content", "latest"].map((id) => document.getElementById(id));
const shown = new Map(); // id → { entry, node, asks, answered }
let following = true;
let lastTop = 0;
let lastSize = "";
const size = () => `${scroller.clientHeight} of ${scroller.scrollHeight}`;

export const find = (id) => shown.get(id)?.entry;
export const gist = (entry) => (entry.card?.title ?? entry.file?.name ?? plain(entry.text)).slice(0, 160);
export const waits = (entry) => entry?.card?.tone === "waiting" && Boolean(entry.card.buttons);

// edges are a node's top and bottom, counted from the top of the window on the chat.
function edges(node) {
  const [box, origin] = [node.getBoundingClientRect(), scroller.getBoundingClientRect().top];
  return [box.top - origin, box.bottom - origin];
}

function inView(node) {
  const [top, bottom] = edges(node);
  return bottom > 1 && top < scroller.clientHeight;
}

const below = () => edges(log)[1] - scroller.clientHeight;

// reading says whether a scroll could put another call's button where this person is aiming.
// A card that someone else has just decided counts too.
function reading() {
  const all = [...shown.values()];
  return all.some(({ entry }) => waits(entry)) && all.some(({ entry, node, asks, answered }) => (waits(entry) || (asks && !answered)) && inView(node));
}

// The size is noted with each move, since the page can grow with no resize of the log.
function notePlace() {
  lastTop = scroller.scrollTop;
  lastSize = size();
}

// scrollTo keeps the page long enough to stay there, whatever shrinks.
function scrollTo(top) {
  content.style.minHeight = `${top + scroller.clientHeight}px`;
  scroller.scrollTop = top;
  notePlace();
}

// follow scrolls down to the end, but not past the start of a waiting card or of the last message.
function follow() {
  const start = [...log.children].find((node) => waits(find(node.dataset.id)) && edges(node)[0] > -1) ?? log.lastElementChild;
  if (!start) return;
  const step = Math.min(edges(start.querySelector(".card") ?? start)[0], edges(document.getElementById("working"))[1] - scroller.clientHeight);
  if (step > 0) scrollTo(scroller.scrollTop + step);
}

// keepHeight stops a card that shrinks from pulling up what follows, while that matters.
function keepHeight(node, held, height) {
  const later = [...log.children].slice([...log.children].indexOf(node) + 1);
  node.style.minHeight = held || later.some((next) => waits(find(next.dataset.id))) ? `${height}px` : "";
}

// letGo gives back the room that cards kept while they were being read.
function letGo() {
  for (const message of shown.values()) {
    message.asks = waits(message.entry);
    message.node.style.minHeight = "";
  }
  content.style.minHeight = "";
  following = latest.hidden = true;
}

// makeRoom is for when this person speaks. The answer will not scroll past a waiting card, so that leaves the view now.
export function makeRoom() {
  letGo();
  if (!log.lastElementChild) return;
  scroller.scrollTop = scroller.scrollHeight;
  scrollTo(scroller.scrollTop + (reading() ? edges(log)[1] : 0));
}

// answered notes that this person has decided a card, and so no longer aims at it.
export function answered(id) {
  const message = shown.get(id);
  if (!message) return;
  message.answered = true;
  if (reading()) return;
  steadily(scroller, () => keepHeight(message.node, false, message.node.getBoundingClientRect().height), () => following && follow());
  latest.hidden ||= below() < 40;
}

// goToCard puts the focus on the first button of a waiting card, and reports whether there is one.
export function goToCard() {
  const cards = [...log.children].filter((node) => waits(find(node.dataset.id)));
  const card = (cards.find(inView) ?? cards.at(-1))?.querySelector(".card");
  card?.scrollIntoView({ block: "nearest" });
  card?.querySelector("[data-tap]").focus();
  return Boolean(card);
}

latest.addEventListener("click", () => {
  letGo();
  scrollTo(Math.max(0, scroller.scrollTop + Math.min(edges(log.lastElementChild)[0], below() + 36)));
});
scroller.addEventListener("scroll", () => {
  // Only a move upwards stops the following, and not one that a change of size caused.
  if (below() < 40) following = latest.hidden = true;
  else if (scroller.scrollTop < lastTop && size() === lastSize) following = false;
  notePlace();
});
const resized = new ResizeObserver(() => {
  lastSize = size();
  if (following && !reading()) follow();
});
resized.observe(scroller);
resized.observe(log);

function avatar(person) {
  if (!person) return el("img", { class: "avatar", src: "static/logo.svg", alt: "" });
  const node = el("span", { class: "avatar", "aria-hidden": "true" }, [...person.name][0]);
  node.style.setProperty("--hue", person.hue);
  return node;
}

function parts(entry, previous, me, people) {
  const person = people.get(entry.from);
  const replied = (person || entry.reply_to !== previous) && find(entry.reply_to);
  return [
    avatar(person),
    el("header", {},
      el("b", {}, person?.name ?? "nodbot"),
      el("small", {}, person?.role ?? "bot"),
      el("time", { datetime: entry.time }, entry.clock),
      entry.only_for && el("span", { class: "pill" }, entry.direct ? `Direct message · ${me.name}` : `Only ${me.name} sees this`),
      !person && el("button", { type: "button", class: "quiet reply", "aria-label": `Reply to: ${gist(entry)}` }, "Reply")),
    replied && el("p", { class: "replied" }, gist(replied)),
    entry.text && renderText(entry.text),
    entry.card && renderCard(entry.card),
    entry.file && renderFile(entry.file, `chat/files/${encodeURIComponent(entry.id)}?as=${encodeURIComponent(me.id)}`),
  ].filter(Boolean);
}

// show applies an update, and returns the entries that are new. live is false for a stream's first.
export function show(update, me, people, live) {
  const seen = [...shown.values()].filter(({ node, asks }) => asks && inView(node));
  const heights = seen.map(({ node }) => node.getBoundingClientRect().height);
  let arrived;
  let held;
  if (seen.length) scrollTo(scroller.scrollTop);
  steadily(scroller, () => {
    arrived = apply(update, me, people, live);
    const waiting = [...shown.values()].some(({ entry }) => waits(entry));
    // Until something else is said, the card that replaces one may still be on its way.
    held = (waiting || !arrived.length) && seen.some(({ entry, node, answered }) => node.isConnected && (waits(entry) || !answered));
    seen.forEach(({ node }, i) => keepHeight(node, held, heights[i]));
  }, () => following && !held && follow());
  if (arrived.length && below() >= 40 && !(following && !held && arrived.length === 1)) latest.hidden = false;
  return arrived;
}

function apply(update, me, people, live) {
  const changed = new Map(update.changed.map((entry) => [entry.id, entry]));
  const wanted = new Set(update.order);
  for (const [id, { node }] of shown) {
    if (wanted.has(id)) continue;
    node.remove();
    shown.delete(id);
  }

  const arrived = [];
  update.order.forEach((id, i) => {
    const entry = changed.get(id);
    const old = shown.get(id);
    if (!entry || (old?.entry.version === entry.version && !entry.file)) return;
    const node = old?.node ?? el("article", { class: "message", tabindex: "-1", "data-id": id });
    const focused = node.contains(document.activeElement) && document.activeElement;
    node.classList.toggle("private", Boolean(entry.only_for));
    node.replaceChildren(...parts(entry, update.order[i - 1], me, people));
    shown.set(id, Object.assign(old ?? {}, { entry, node, asks: old?.asks || waits(entry) }));
    if (focused) {
      // Focus never passes to another button: a second Enter must not decide anything.
      const same = [...node.querySelectorAll("[data-tap]")].find((button) => button.dataset.tap === focused.dataset.tap);
      (same ?? node).focus({ preventScroll: true });
    }
    if (old) return;
    log.insertBefore(node, log.children[i] ?? null);
    node.classList.toggle("fresh", live);
    if (live) arrived.push(entry);
  });
  return arrived;
}
