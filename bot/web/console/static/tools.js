// Each tool's switch. Moving one only proposes a level: it is set once its scope and end have been shown.
import { $, act, count, sync, toast } from "./page.js";
import { el } from "./static/render.js";

const LEVELS = ["off", "manual", "auto"];
const MINUTES = [[10, "10 minutes"], [60, "1 hour"], [480, "8 hours"], [1440, "24 hours"]];
const FILTER_FROM = 9;
const riskTones = { low: "good", medium: "waiting", high: "bad" };

let state;
let use = { uses: {}, period: "" };
let proposal = null; // { tool, level, minutes }, where an empty level means the config's

export function showTools(latest) {
  if (state?.chat.id !== latest.chat.id || !latest.may_change) proposal = null;
  state = latest;
  redraw();
}

export function showUse(uses, period) {
  use = { uses, period };
  for (const node of $("tool-list").querySelectorAll(".use")) fillUse(node);
}

function fillUse(node) {
  const calls = Object.hasOwn(use.uses, node.dataset.tool) ? use.uses[node.dataset.tool] : 0;
  node.textContent = use.period && `${calls ? count(calls, "call") : "unused"} ${use.period}`;
  return node;
}

function redraw() {
  const all = state.tools ?? [];
  const filter = $("tool-filter").value.trim().toLowerCase();
  const rows = all.filter((tool) => tool.label.toLowerCase().includes(filter)).map((tool) =>
    ({ ...tool, chat: state.chat, mayChange: state.may_change, proposed: proposal?.tool === tool.name ? proposal.level : null }));
  sync($("tool-list"), rows, (tool) => tool.name, draw);
  $("tool-filter").hidden = all.length < FILTER_FROM && !filter;
  $("no-tools").hidden = rows.length > 0 && !state.loading;
  $("no-tools").textContent = state.loading ? "Asking the servers for their tools…" : all.length ? "No tool has that in its name." : "There are no tools. See Servers.";
}

function propose(tool, level) {
  const row = document.activeElement?.closest(".tool");
  // From a button that is about to go, focus returns to the switch.
  if (level === null && row) row.querySelector(`input[value=${tool.level}]`)?.focus();
  proposal = level === null ? null : { tool: tool.name, level, minutes: MINUTES[0][0] };
  redraw();
  $("proposal")?.parentElement.scrollIntoView({ block: "nearest" });
}

function consequence({ proposed: level, chat, limit }) {
  const where = chat.id ? `in ${chat.name}` : "everywhere";
  const bold = (text) => el("b", {}, text);
  switch (level) {
    case "off":
      return chat.id
        ? [bold(`Off ${where}, until that is changed.`), " Its grants there end, and its waiting calls are cancelled."]
        : [bold("Off everywhere, until an owner lifts it."), " This is a hard limit: no chat's level, grant or approval gets past it. Its grants end, and its waiting calls are cancelled."];
    case "manual":
      return [bold(`Manual ${where}, until that is changed.`), " Each call needs a card or a grant. Any auto that was set for it there ends."];
    case "auto":
      return [bold(`Auto ${where}, for `), duration(), el("br"), `Calls run with no card${limit ? `, up to ${limit} in a session` : ""}. Then it goes back to the level before.`];
    default:
      return [bold(`Remove the level that was set ${where}.`), chat.id ? " The level for everywhere holds again, or else the config's." : " The config's level holds again."];
  }
}

function duration() {
  const select = el("select", { "aria-label": "How long", "data-focus": "minutes" }, ...MINUTES.map(([minutes, name]) => new Option(name, minutes)));
  select.value = proposal.minutes;
  select.onchange = () => { proposal.minutes = Number(select.value); };
  return select;
}

function drawProposal(tool) {
  const barred = tool.barred[tool.proposed];
  const cancel = el("button", { type: "button", "data-focus": "cancel" }, barred ? "Close" : "Cancel");
  cancel.onclick = () => propose(tool, null);
  const grave = tool.proposed === "off" && !tool.chat.id;
  return el("div", { class: "proposal", "data-tone": barred ? "waiting" : grave && "bad" },
    el("p", { id: "proposal" }, ...(barred ? [el("b", {}, `It cannot be ${tool.proposed}: `), `${barred}.`] : consequence(tool))),
    el("div", {}, !barred && el("button", { class: "primary", "data-focus": "set" }, tool.proposed ? `Set to ${tool.proposed}` : "Remove it"), cancel));
}

function drawSwitch(tool) {
  if (tool.level === "blocked") return el("span", { class: "pill", "data-tone": "bad" }, "blocked");
  const position = (level) => {
    const input = el("input", { type: "radio", name: "level", value: level, "data-focus": level, "aria-describedby": tool.proposed === level && "proposal" });
    input.checked = level === (tool.proposed || tool.level);
    input.disabled = !tool.mayChange;
    input.onchange = () => propose(tool, level === tool.level ? null : level);
    const marks = [level === tool.level && "now", tool.barred[level] && "barred"].filter(Boolean).join(" ");
    return el("label", { class: marks, "data-level": level, title: tool.barred[level] }, input, level);
  };
  return el("div", { class: "segments switch", role: "radiogroup", "aria-label": `Level of ${tool.label}` }, ...LEVELS.map(position));
}

// Any other first word may be a name, whose letter case is its own.
const sentence = (clause) => `${clause.replace(/^(it|its|the|no|low-risk) /, (word) => word[0].toUpperCase() + word.slice(1))}. `;

function draw(tool) {
  const reset = tool.set && tool.mayChange && el("button", { type: "button", class: "link", "data-focus": "reset" }, "Reset");
  if (reset) reset.onclick = () => propose(tool, "");
  const never = !tool.hard && tool.barred.auto;
  const form = el("form", { class: "line" },
    el("div", {}, el("h3", {}, tool.label),
      el("p", { class: "facts" }, el("span", { class: "risk", "data-tone": riskTones[tool.risk] }, `${tool.risk} risk`),
        fillUse(el("span", { class: "use", "data-tool": tool.name })))),
    drawSwitch(tool),
    tool.description && el("p", { class: "about", title: tool.description }, tool.description),
    el("p", { class: tool.hard ? "hint limit" : "hint" }, tool.hard ? `Locked: ${tool.why}. ` : sentence(tool.why), never && sentence(never), reset),
    ...(tool.notes ?? []).map((note) => el("p", { class: "hint note" }, note)),
    tool.proposed !== null && drawProposal(tool));
  form.onsubmit = async (event) => {
    event.preventDefault();
    const button = form.querySelector(".primary");
    if (!button) return;
    const outcome = await act(button, "level", { chat: tool.chat.id, tool: tool.name, level: tool.proposed, minutes: tool.proposed === "auto" ? proposal.minutes : 0 });
    toast(outcome);
    if (!outcome || outcome.problem || proposal?.tool !== tool.name) return;
    propose({ ...tool, level: tool.proposed || tool.level }, null);
  };
  form.addEventListener("keydown", (event) => event.key === "Escape" && propose(tool, null));
  return el("li", { class: "tool", "data-tool": tool.name }, form);
}

$("tool-filter").addEventListener("input", redraw);
