// Fills the page with this demo's people, prompts and facts.
import sent from "../options.js";
import { el } from "./render.js";

const options = { Personas: [], Prompts: [], ...sent };
const values = {
  chat: options.Chat,
  members: [...options.Personas.map((p) => p.Name), "nodbot"].join(", "),
  first: options.Prompts[0]?.Label,
  console: options.Console,
  standIn: options.StandIn,
  model: !options.StandIn && options.Model,
  folder: options.Folder,
};
for (const node of document.querySelectorAll("[data-if]")) {
  if (!values[node.dataset.if]) node.remove();
}
for (const node of document.querySelectorAll("[data-fill]")) node.textContent = values[node.dataset.fill];

document.getElementById("about").append(...document.querySelector("#welcome .facts").cloneNode(true).children);
document.getElementById("prompts").append(...options.Prompts.map(({ Label, Text, Hint }) =>
  el("button", { type: "button", "data-text": Text, title: Text }, el("b", {}, Label), Hint && el("span", {}, Hint))));

export const people = new Map(options.Personas.map(({ ID, Name, Role }, i) => {
  const input = el("input", { type: "radio", name: "persona", value: ID });
  const unread = el("span", { class: "unread", role: "img", "aria-label": "has a private message", title: "Has a private message", hidden: true });
  document.getElementById("personas").append(el("label", {}, input, el("b", {}, Name), el("small", {}, Role), unread));
  return [ID, { id: ID, name: Name, role: Role, hue: (50 + i * 145) % 360, input }];
}));

document.body.className = options.Console ? "with-console" : "";
