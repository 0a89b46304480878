// Waiting calls: the chat's own cards, with the same buttons. A card keeps its place, and leaves its receipt there.
import { $, act, sync, toast } from "./page.js";
import { el, renderCard, renderText } from "./static/render.js";

const MOST_RECEIPTS = 50;
const QUIET_MS = 60_000;

let places = new Map(); // call id → { card, where, ended }, in the order in which they came
let lastWaiting = 0;

export const shownCalls = () => [...places.keys()].join();

function draw({ id, card, where }) {
  if (!card) return el("article", { "data-id": id }, el("p", { class: "calm" }, `Call ${id} is no longer shown here.`));
  const node = renderCard(card);
  for (const button of node.querySelectorAll("[data-tap]")) button.dataset.focus = button.dataset.tap;
  return el("article", { "data-id": id }, node, el("p", { class: "hint" }, `From ${where}`));
}

function redraw(keepHeights) {
  const heights = new Map([...$("cards").children].map((node) => [node.dataset.id, node.getBoundingClientRect().height]));
  sync($("cards"), [...places].map(([id, place]) => ({ id, ...place })), ({ id }) => id, draw);
  for (const node of $("cards").children) node.style.minHeight = `${(keepHeights && heights.get(node.dataset.id)) || 0}px`;
  $("clear").hidden = ![...places.values()].some(({ ended }) => ended);
}

function clearReceipts() {
  places = new Map([...places].filter(([, { ended }]) => !ended));
  redraw(false);
}

export function showWaiting({ waiting, receipts, more_waiting: more }) {
  const receiptOf = new Map((receipts ?? []).map((receipt) => [receipt.card.id, receipt]));
  for (const id of places.keys()) places.set(id, { ...receiptOf.get(id), ended: true });
  for (const place of waiting ?? []) places.set(place.card.id, place);
  for (const [id] of [...places].filter(([, { ended }]) => ended).slice(0, -MOST_RECEIPTS)) places.delete(id);
  redraw(true);
  if (waiting) lastWaiting = performance.now();
  else if (performance.now() - lastWaiting > QUIET_MS && !$("waiting").matches(":hover, :focus-within")) clearReceipts();
  $("no-cards").hidden = Boolean(waiting);
  $("more-cards").hidden = !more;
  $("waiting-badge").hidden = !waiting;
  $("waiting-badge").textContent = waiting ? `${waiting.length}${more ? "+" : ""}` : "";
}

$("clear").addEventListener("click", clearReceipts);

// openDialog shows a form or, with none, a text to read.
function openDialog({ form, text }) {
  const field = $("dialog-text");
  $("dialog").classList.toggle("wide", !form);
  $("dialog-title").textContent = form?.Title ?? "The whole call";
  $("dialog-body").replaceChildren(renderText(text));
  $("dialog-body").hidden = Boolean(form);
  $("dialog-problem").replaceChildren();
  $("dialog-cancel").textContent = form ? "Cancel" : "Close";
  $("dialog-submit").textContent = form?.Submit ?? "";
  field.labels[0].textContent = form?.Label ?? "";
  field.value = form?.Initial ?? "";
  field.spellcheck = !form?.Initial;
  field.hidden = field.labels[0].hidden = $("dialog-submit").hidden = !form;
  $("dialog").onsubmit = async (event) => {
    event.preventDefault();
    const outcome = await act($("dialog-submit"), "press", { data: form.Data, typed: field.value });
    if (outcome?.problem && $("dialog").open) {
      $("dialog-problem").replaceChildren(renderText(outcome.text));
    } else if (outcome) {
      $("dialog").close();
      toast(outcome);
    }
  };
  $("dialog").showModal();
}

$("dialog-cancel").addEventListener("click", () => $("dialog").close());
// The whole call has its secrets in it.
$("dialog").addEventListener("close", () => $("dialog").open || $("dialog-body").replaceChildren());

$("cards").addEventListener("click", async (event) => {
  const button = event.target.closest("[data-tap]");
  if (!button) return;
  const outcome = await act(button, "press", { data: button.dataset.tap });
  if (outcome?.form || outcome?.long) openDialog(outcome);
  else toast(outcome);
});
