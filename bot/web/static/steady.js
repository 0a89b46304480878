// Only a deliberate click acts: what is aimed at stays put, a button that has just come takes no click, and a double click counts once.
const SETTLE_MS = 600;
const DOUBLE_MS = 500;
const DOUBLE_PX = 8;

const settles = new Map(); // a button's data → when it takes clicks
let timer;

const buttons = (root) => [...root.querySelectorAll("[data-tap]")];
const nameOf = (button) => `${button.closest("[data-id]")?.dataset.id} ${button.dataset.tap}`;
const boxes = (root) => new Map(buttons(root).map((button) => [nameOf(button), button.getBoundingClientRect()]));

function markSettling() {
  for (const [name, at] of settles) if (at <= performance.now()) settles.delete(name);
  for (const button of buttons(document)) button.classList.toggle("settling", settles.has(nameOf(button)));
  clearTimeout(timer);
  if (settles.size) timer = setTimeout(markSettling, Math.min(...settles.values()) - performance.now());
}

// steadily makes a change, and scrolls so that the card under the pointer, or else the first one in view,
// keeps its buttons where they were. Then it lets move scroll on purpose.
export function steadily(scroller, change, move) {
  const before = boxes(scroller);
  const frame = scroller === document.scrollingElement ? { top: 0, bottom: innerHeight } : scroller.getBoundingClientRect();
  const visible = (name) => before.get(name).bottom > frame.top && before.get(name).top < frame.bottom;
  const anchors = [...scroller.querySelectorAll(".card:hover [data-tap]"), ...buttons(scroller)].map(nameOf).filter(visible);
  change();
  const changed = boxes(scroller);
  const anchor = anchors.find((name) => changed.has(name));
  const drift = anchor ? changed.get(anchor).top - before.get(anchor).top : 0;
  if (drift) scroller.scrollTop += drift;
  move?.();
  for (const [name, { top, left }] of boxes(scroller)) {
    const old = before.get(name);
    if (!old || Math.hypot(top - old.top, left - old.left) > 2) settles.set(name, performance.now() + SETTLE_MS);
  }
  markSettling();
}

// A finger's second tap has no click count, and may land on whatever took the first one's place.
let last;
addEventListener("click", (event) => {
  const button = event.target.closest?.("button");
  const near = event.pointerType === "touch" && last && Math.hypot(event.x - last.x, event.y - last.y) < DOUBLE_PX;
  const again = event.timeStamp - last?.timeStamp < DOUBLE_MS && (near || button === last.button);
  if (button && (event.detail > 1 || again)) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else if (event.isTrusted || (button && !(event.timeStamp - last?.timeStamp < DOUBLE_MS))) {
    last = { button, x: event.x, y: event.y, timeStamp: event.timeStamp };
  }
}, true);
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" && event.key !== " ") last = undefined;
  else if (event.repeat && !event.shiftKey && event.key === "Enter") event.preventDefault();
}, true);
