// Waiting calls: the chat's own cards, with the same buttons.
import { $, act, sync, toast } from "./page.js";
import { el, renderCard, renderText } from "./static/render.js";

const SETTLE_MS = 700;
let settled;

function draw({ card, where }) {
  const node = renderCard(card);
  for (const button of node.querySelectorAll("[data-tap]")) button.dataset.focus = button.dataset.tap;
  return el("article", {}, node, el("p", { class: "hint" }, `From ${where}`));
}

export function showWaiting({ waiting, more_waiting: more }) {
  const before = $("cards").children.length;
  if (sync($("cards"), waiting, ({ card }) => card.id, draw) || $("cards").children.length > before) {
    // A card may have slid under a finger that was on its way to something else.
    $("cards").classList.add("settling");
    clearTimeout(settled);
    settled = setTimeout(() => $("cards").classList.remove("settling"), SETTLE_MS);
  }
  $("no-cards").hidden = Boolean(waiting);
  $("more-cards").hidden = !more;
  $("waiting-badge").hidden = !waiting;
  $("waiting-badge").textContent = waiting ? `${waiting.length}${more ? "+" : ""}` : "";
}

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
  if (!button || event.detail > 1) return;
  const outcome = await act(button, "press", { data: button.dataset.tap });
  if (outcome?.form || outcome?.long) openDialog(outcome);
  else toast(outcome);
});
