// Keeps the list of messages equal to the server's, and the newest in view.
import { el, plain, renderCard, renderFile, renderText } from "./render.js";

const [log, scroller, latest] = ["log", "scroller", "latest"].map((id) => document.getElementById(id));
const shown = new Map(); // id → { entry, node }
let following = true;
let lastTop = 0;
let lastSize = "";
const size = () => `${scroller.clientHeight} of ${scroller.scrollHeight}`;

export const find = (id) => shown.get(id)?.entry;
export const gist = (entry) => (entry.card?.title ?? entry.file?.name ?? plain(entry.text)).slice(0, 160);

export function follow() {
  following = latest.hidden = true;
  const last = log.lastElementChild;
  if (last && last.offsetHeight > scroller.clientHeight && !last.querySelector(".card")) {
    // A text that is taller than the window is read from its start.
    scroller.scrollTop += Math.max(0, last.getBoundingClientRect().top - scroller.getBoundingClientRect().top);
  } else if (last) {
    scroller.scrollTop = scroller.scrollHeight;
  }
  lastTop = scroller.scrollTop; // a card that shrank is not the reader scrolling up
}

latest.addEventListener("click", follow);
scroller.addEventListener("scroll", () => {
  // Only a move upwards stops the following, and not one that a change of size caused.
  if (scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40) following = latest.hidden = true;
  else if (scroller.scrollTop < lastTop && size() === lastSize) following = false;
  lastTop = scroller.scrollTop;
});
const resized = new ResizeObserver(() => {
  lastSize = size();
  if (following) follow();
});
resized.observe(scroller);
resized.observe(scroller.firstElementChild);

function avatar(person) {
  if (!person) return el("img", { class: "avatar", src: "static/logo.svg", alt: "" });
  const node = el("span", { class: "avatar", "aria-hidden": "true" }, [...person.name][0]);
  node.style.setProperty("--hue", person.hue);
  return node;
}

function parts(entry, previous, me, people) {
  const person = people.get(entry.from);
  const time = new Date(entry.time).toLocaleTimeString([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
  const replied = (person || entry.reply_to !== previous) && find(entry.reply_to);
  return [
    avatar(person),
    el("header", {},
      el("b", {}, person?.name ?? "nodbot"),
      el("small", {}, person?.role ?? "bot"),
      el("time", { datetime: entry.time }, time),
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
    shown.set(id, { entry, node });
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
  if (following) follow();
  else if (arrived.length) latest.hidden = false;
  return arrived;
}
