// What every part of the console uses: the API, toasts, and lists that change in place.
import { el, renderText } from "./static/render.js";

export const $ = (id) => document.getElementById(id);
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

// view is what the person is looking at. Only the demo has a seat.
export const view = { seat: new URLSearchParams(location.search).get("as"), chat: new URLSearchParams(location.search).get("chat") ?? "", csrf: "" };

export const address = (name, query = {}) => `api/${name}?${new URLSearchParams({ chat: view.chat, ...query, ...(view.seat && { as: view.seat }) })}`;

async function send(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("nodbot did not answer. Check how things stand before you try again.");
  });
  if (response.ok) return response.json();
  // A proxy's own error page is no sentence for a person.
  const own = response.headers.get("Content-Type")?.startsWith("text/plain");
  const error = new Error(own ? (await response.text()).trim() : `nodbot did not answer (${response.status}).`);
  error.status = response.status;
  if (error.status === 401 || error.status === 404) dispatchEvent(new CustomEvent("shut-out", { detail: error }));
  throw error;
}

export const get = (name, query) => send(address(name, query));
export const post = (name, body = {}) =>
  send(address(name), { method: "POST", headers: { "Content-Type": "application/json", "X-Nodbot-Csrf": view.csrf }, body: JSON.stringify(body) });

// act posts what a button stands for, once at a time, and returns the gate's answer.
export async function act(button, name, body) {
  if (button.ariaBusy) return null;
  button.ariaBusy = "true";
  try {
    return await post(name, body);
  } catch (error) {
    return { text: [{ spans: [{ text: error.message }] }], problem: true };
  } finally {
    button.ariaBusy = null;
    dispatchEvent(new Event("changed"));
  }
}

export function toast(outcome) {
  if (!outcome?.text) return;
  const close = el("button", { type: "button", class: "quiet", "aria-label": "Dismiss" }, "✕");
  const node = el("div", { class: "toast", "data-tone": outcome.problem ? "bad" : "good", role: outcome.problem && "alert" }, renderText(outcome.text), close);
  close.onclick = () => node.remove();
  $("toasts").replaceChildren(node);
  if (!outcome.problem) setTimeout(close.onclick, 7000);
}

// serial makes a function of which one run is under way at a time, with at most one more to follow.
export function serial(run) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await run();
      }
    } finally {
      running = false;
    }
  };
}

const drawn = new WeakMap(); // node → { key, json }

// sync makes a list show the items, and redraws only those that changed.
export function sync(list, items, keyOf, draw) {
  const old = new Map([...list.children].map((node) => [drawn.get(node).key, node]));
  const focused = list.contains(document.activeElement) && document.activeElement;
  const focusedKey = [...old].find(([, node]) => focused && node.contains(focused))?.[0];
  const nodes = new Map((items ?? []).map((item) => {
    const [key, json] = [keyOf(item), JSON.stringify(item)];
    const node = drawn.get(old.get(key))?.json === json ? old.get(key) : draw(item);
    drawn.set(node, { key, json });
    return [key, node];
  }));
  const gone = [...old].filter(([key, node]) => nodes.get(key) !== node);
  for (const [, node] of gone) node.remove();
  [...nodes.values()].forEach((node, i) => list.children[i] === node || list.insertBefore(node, list.children[i] ?? null));

  if (focused && !focused.isConnected) {
    // Focus never passes to another item's button: a second Enter must not decide anything.
    const same = [...(nodes.get(focusedKey)?.querySelectorAll("[data-focus]") ?? [])].find((node) => node.dataset.focus === focused.dataset.focus);
    (same ?? list.closest("section")).focus({ preventScroll: true });
  }
}
