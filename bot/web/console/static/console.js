// Signs a person in, and keeps the page up to date while it is in view.
import { loadActivity, setPeriod } from "./activity.js";
import { keepInAddress, loadLog, restartLog } from "./log.js";
import { $, act, address, count, get, post, serial, sync, toast, view } from "./page.js";
import { el } from "./static/render.js";
import { steadily } from "./static/steady.js";
import { showTools } from "./tools.js";
import { shownCalls, showWaiting } from "./waiting.js";

let stream;
let retry;
let outside = true;

function showDoor(...text) {
  outside = true;
  stream?.close();
  $("dialog").close();
  $("app").hidden = $("sign-in").hidden = $("door-back").hidden = true;
  $("door").hidden = false;
  $("door-text").replaceChildren(...text);
  document.title = "nodbot console";
}

const howToEnter = () => ["Type ", el("code", {}, "/mcp console"), " in the chat, and nodbot sends you a link that signs you in."];

addEventListener("shut-out", ({ detail }) => {
  if (outside) return;
  if (detail.status !== 401) showDoor(detail.message);
  else showDoor(view.csrf ? "Your sign-in has ended. " : "", ...howToEnter());
});

const linkInAddress = () => /^#([A-Z2-7]{10,})/.exec(location.hash)?.[1];

// Opening a link uses nothing up: that takes a person's click.
async function offerSignIn(link) {
  const refuse = (error) => {
    showDoor(error.message);
    $("door-back").hidden = false;
  };
  showDoor();
  try {
    const who = await post("link", { link });
    $("door-text").replaceChildren("What you do here is logged under the name ", el("b", {}, who.name), `, with the role ${who.role}.`);
    $("sign-in").textContent = `Sign in as ${who.name}`;
    $("sign-in").hidden = $("sign-in").disabled = false;
    $("sign-in").focus();
  } catch (error) {
    refuse(error);
  }
  $("sign-in").onclick = () => {
    $("sign-in").disabled = true;
    post("sign-in", { link }).then(() => location.replace("./"), refuse);
  };
}

function setLive(live) {
  const text = live ? "Live" : "Offline";
  if ($("live").textContent !== text) $("live").textContent = text;
  $("live").dataset.tone = live ? "good" : "bad";
}

function showScope({ chats, chat, may_change: mayChange, demo }) {
  sync($("chat"), chats, (place) => place.id, (place) => new Option(place.name, place.id));
  $("chat").value = view.chat = chat.id;
  $("chat").disabled = chats.length === 1;
  const where = `A level set here holds in ${chat.id ? "this chat's threads" : "every chat"}, except where a stricter one is set.`;
  const others = chats.length === 1 && !demo ? " For another chat, type /mcp console there." : "";
  $("scope-hint").textContent = (mayChange ? where : "You can look. Changing a level or a grant takes an approver.") + others;
}

function drawGrant(grant) {
  const revoke = grant.mayChange && el("button", { type: "button", "data-tone": "bad", "data-focus": "revoke", "data-tap": `revoke:${grant.id}`, "aria-label": `Revoke grant ${grant.id} for ${grant.tool}` }, "Revoke");
  if (revoke) revoke.onclick = async () => toast(await act(revoke, "revoke", { grant: grant.id }));
  return el("li", { class: "line" },
    el("div", {}, el("h3", {}, grant.tool), el("p", {}, grant.reach), el("p", { class: "hint" }, `By ${grant.by} · ${grant.where} · ${grant.id}`)), revoke);
}

const serverTones = { connected: "good", starting: "busy", retrying: "waiting", resting: "bad", unauthorized: "bad" };

function drawServer(server) {
  return el("li", { class: "line" },
    el("div", {}, el("h3", {}, server.name), el("p", { class: "hint" }, server.facts, server.state === "idle" && " · starts when it is needed")),
    el("span", { class: "pill", "data-tone": serverTones[server.state] ?? "muted" }, server.state),
    server.error && el("p", { class: "fault" }, server.error),
    server.stderr && el("details", {}, el("summary", {}, "Its last output"), el("pre", {}, server.stderr)));
}

function show(state) {
  // Another tab has signed someone else in.
  if (view.csrf && view.csrf !== state.csrf) return location.reload();
  if (view.role !== state.me.role || view.chat !== state.chat.id) restartLog();
  Object.assign(view, { csrf: state.csrf, role: state.me.role });
  document.body.classList.toggle("demo", state.demo);
  $("me").firstElementChild.textContent = state.me.name;
  $("me").lastElementChild.textContent = state.me.role;
  const waiting = state.waiting?.length ?? 0;
  document.title = `${waiting ? `${count(waiting, "call")} waiting · ` : ""}nodbot console`;

  showScope(state);
  sync($("notices"), state.notices, String, (notice) => el("p", {}, notice));
  showWaiting(state);
  showTools(state);
  sync($("grant-list"), state.grants?.map((grant) => ({ ...grant, mayChange: state.may_change })), (grant) => grant.id, drawGrant);
  sync($("server-list"), state.servers, (server) => server.name, drawServer);
  $("no-grants").hidden = Boolean(state.grants);
  $("more-grants").hidden = !state.more_grants;
  $("no-servers").hidden = Boolean(state.servers);
  $("door").hidden = true;
  $("app").hidden = false;
}

const refresh = serial(async () => {
  clearTimeout(retry);
  if (outside || document.hidden) return;
  try {
    const asked = view.chat;
    const state = await get("state", { shown: shownCalls() });
    if (outside || asked !== view.chat) return;
    steadily(document.scrollingElement, () => show(state));
    listen();
    loadLog();
    loadActivity();
    if (state.loading) retry = setTimeout(refresh, 1000);
  } catch (error) {
    if (outside) return;
    setLive(false);
    if ($("app").hidden) {
      $("door").hidden = false;
      $("door-text").textContent = error.message;
    }
    retry = setTimeout(refresh, 3000);
  }
});

function listen() {
  if (stream && stream.readyState !== EventSource.CLOSED) return setLive(stream.readyState === EventSource.OPEN);
  if (document.hidden) return;
  stream = new EventSource(address("changes"));
  stream.onmessage = refresh;
  stream.onerror = () => {
    stream.close();
    setLive(false);
    clearTimeout(retry);
    retry = setTimeout(refresh, 1000);
  };
}

addEventListener("changed", refresh);
addEventListener("message", ({ origin }) => origin === location.origin && refresh()); // from the demo's chat
// A page that nobody looks at costs the bot nothing.
document.addEventListener("visibilitychange", () => (document.hidden ? stream?.close() : refresh()));
addEventListener("hashchange", () => linkInAddress() && offerSignIn(linkInAddress()));

$("chat").addEventListener("change", () => {
  view.chat = $("chat").value;
  keepInAddress({ chat: view.chat });
  restartLog();
  refresh();
});
$("sign-out").addEventListener("click", async () => {
  outside = true;
  const outcome = await act($("sign-out"), "sign-out");
  if (outcome?.problem) {
    outside = false;
    toast(outcome);
    refresh();
  } else if (outcome) {
    showDoor("You are signed out. ", ...howToEnter());
  }
});

if (view.seat) setPeriod("1h");
if (linkInAddress()) {
  offerSignIn(linkInAddress());
} else {
  outside = false;
  refresh();
}
