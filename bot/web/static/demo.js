// The demo's controls: who the visitor is, what they send, and the bot's answers.
import { answered, find, gist, goToCard, makeRoom, show, waits } from "./log.js";
import { people } from "./page.js";
import { el, renderText } from "./render.js";

const $ = (id) => document.getElementById(id);
const recall = (name) => JSON.parse(sessionStorage.getItem(name));
const remember = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));

let me = people.get(recall("persona")) ?? [...people.values()][0];
const invitation = $("text").placeholder;
const keyboard = matchMedia("not (pointer: coarse)");
let stream;
let replyTo = "";

function connect() {
  stream?.close();
  // A browser allows few connections to one host, so a tab in the background holds none.
  if (document.hidden) return;
  let live = false;
  stream = new EventSource(`chat/events?as=${encodeURIComponent(me.id)}`);
  stream.onerror = () => setOnline(false);
  stream.onmessage = ({ data }) => {
    const update = JSON.parse(data);
    for (const entry of show(update, me, people, live)) {
      const mentioned = entry.text?.some((block) => block.spans?.some((span) => span.mention?.includes(me.id)));
      if (entry.prompt && mentioned) setReply(entry.id);
    }
    live = true;
    if (replyTo && !find(replyTo)) setReply("");
    $("working").firstElementChild.hidden = !update.working;
    $("text").placeholder = keyboard.matches && update.order.some((id) => waits(find(id))) ? "Shift+Tab goes to the card" : invitation;
    markUnread(update.private);
    setOnline(true);
    // The console would hear of it by itself, but a second later.
    $("console")?.contentWindow.postMessage("changed", "*");
  };
}

const seatInConsole = () => $("console")?.contentWindow.location.replace(`console/?as=${encodeURIComponent(me.id)}`);

function setOnline(online) {
  $("live").textContent = online ? "Live" : "Offline";
  $("live").dataset.tone = online ? "good" : "bad";
  $("offline").hidden = online;
}

function markUnread(latest) {
  const read = { ...recall("read"), [me.id]: latest[me.id] };
  remember("read", read);
  for (const { id, input } of people.values()) {
    input.parentElement.querySelector(".unread").hidden = !latest[id] || latest[id] === read[id];
  }
}

// An action that did not get through keeps its key, so that sending it again cannot count twice.
const keys = new Map();
const sending = new Set();

// act returns the bot's reaction, or nothing while the same action is on its way.
async function act(action, button) {
  const identity = JSON.stringify([me.id, action]);
  if (sending.has(identity)) return null;
  if (!keys.has(identity)) keys.set(identity, crypto.randomUUID());
  sending.add(identity);
  button.setAttribute("aria-busy", "true");
  const failed = (text) => ({ text: [{ spans: [{ text }] }], problem: true, again: true });
  try {
    const response = await fetch(`chat/events?as=${encodeURIComponent(me.id)}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ ...action, key: keys.get(identity) }),
    });
    const reaction = response.ok ? await response.json() : failed(await response.text());
    if (!reaction.again) keys.delete(identity);
    return reaction;
  } catch {
    return failed("nodbot did not answer. Check that it still runs, then try again.");
  } finally {
    sending.delete(identity);
    button.removeAttribute("aria-busy");
  }
}

const clearToast = () => $("toasts").replaceChildren();

function toast({ text, problem }) {
  clearToast();
  if (!text) return;
  const close = el("button", { type: "button", class: "quiet", "aria-label": "Dismiss" }, "✕");
  const node = el("div", { class: "toast", "data-tone": problem ? "bad" : "muted", role: problem && "alert" }, renderText(text), close);
  close.onclick = clearToast;
  $("toasts").append(node);
  if (!problem) setTimeout(() => node.remove(), 4000);
}

function openForm(form, message) {
  const [dialog, text] = [$("dialog"), $("dialog-text")];
  $("dialog-title").textContent = form.Title;
  $("dialog-submit").textContent = form.Submit || "Send";
  $("dialog-problem").replaceChildren();
  text.labels[0].textContent = form.Label;
  text.value = form.Initial;
  text.spellcheck = !form.Initial;
  text.rows = Math.min(Math.max(form.Initial.split("\n").length + 1, 4), 14);
  dialog.onsubmit = async (event) => {
    event.preventDefault();
    const reaction = await act({ kind: "submitted", message, data: form.Data, text: text.value }, $("dialog-submit"));
    if (!reaction) return;
    if (reaction.problem && dialog.open) {
      $("dialog-problem").replaceChildren(renderText(reaction.text));
      text.focus();
    } else {
      dialog.close();
      toast(reaction);
      answered(message);
    }
  };
  dialog.showModal();
}

function setReply(id) {
  replyTo = id;
  $("replying").hidden = !id;
  if (!id) return;
  $("replying").firstElementChild.textContent = `Replying to: ${gist(find(id))}`;
  $("text").focus();
}

// say reports whether the bot took the message.
async function say(text, message, button) {
  makeRoom();
  const reaction = await act({ kind: "said", text, message }, button);
  if (reaction) toast(reaction);
  return reaction && !reaction.again;
}

const prompts = [...$("prompts").querySelectorAll("button")];

function markPrompts() {
  const tried = recall("tried") ?? [];
  const next = prompts.findIndex((_, i) => !tried.includes(i));
  prompts.forEach((button, i) => {
    button.classList.toggle("tried", tried.includes(i));
    button.classList.toggle("next", i === next);
  });
  return prompts[next];
}

prompts.forEach((button, i) => button.addEventListener("click", async () => {
  $("views")?.querySelector("[value=chat]").click();
  if (!await say(button.dataset.text, "", button)) return;
  remember("tried", [...new Set([...(recall("tried") ?? []), i])]);
  markPrompts();
}));

$("start")?.addEventListener("click", () => prompts[0].click());

$("composer").addEventListener("submit", async (event) => {
  event.preventDefault();
  const text = $("text").value;
  if (!text.trim() || !await say(text, replyTo, $("send"))) return;
  // What was typed meanwhile stays.
  if ($("text").value.startsWith(text)) $("text").value = $("text").value.slice(text.length);
  remember("draft", $("text").value);
  setReply("");
});
$("text").addEventListener("input", () => remember("draft", $("text").value));
$("text").addEventListener("keydown", (event) => {
  if (event.key === "Tab" && event.shiftKey && goToCard()) event.preventDefault();
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("composer").requestSubmit();
});

$("log").addEventListener("click", async (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  const message = button.closest(".message").dataset.id;
  if (!button.dataset.tap) return setReply(message);
  const reaction = await act({ kind: "tapped", message, data: button.dataset.tap }, button);
  if (reaction) toast(reaction);
  if (reaction?.form) openForm(reaction.form, message);
  else if (reaction && !reaction.problem && (button.dataset.tone || !waits(find(message)))) answered(message);
});

$("personas").addEventListener("change", ({ target }) => {
  me = people.get(target.value);
  remember("persona", me.id);
  clearToast();
  connect();
  seatInConsole();
});
$("views")?.addEventListener("change", ({ target }) => { document.body.dataset.view = target.value; });
$("replying").lastElementChild.addEventListener("click", () => setReply(""));
$("dialog-cancel").addEventListener("click", () => $("dialog").close());
$("dialog-text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || $("dialog").open) return;
  clearToast();
  setReply("");
});

$("text").value = recall("draft") ?? "";
// Only now: after a tap, it would slide another prompt under the finger.
markPrompts()?.scrollIntoView({ block: "nearest", inline: "center" });
if (me) {
  me.input.checked = true;
  document.addEventListener("visibilitychange", connect);
  connect();
  seatInConsole();
}
