// Builds elements from chat.Text and chat.Card. Strings become text nodes, never markup.

export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value) node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

const ring = "M10 2.5a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15";
const icons = {
  waiting: `${ring}M10 6v4l2.5 2`,
  busy: "M10 2.5A7.5 7.5 0 1 0 17.5 10",
  good: `${ring}M6.7 10.2l2.3 2.3 4.3-4.7`,
  bad: `${ring}M7.3 7.3l5.4 5.4m0-5.4-5.4 5.4`,
  muted: `${ring}M6.5 10h7`,
  download: "M10 3v10M6 9l4 4 4-4M4 17h12",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", icons[name] ?? icons.muted);
  svg.append(path);
  return svg;
}

export function plain(blocks) {
  return (blocks ?? []).map((block) => (block.spans ?? []).map((span) => span.text).join("")).join("\n");
}

function renderSpan(span) {
  let node = span.text;
  for (const [style, tag] of [["code", "code"], ["bold", "b"], ["italic", "i"], ["strike", "s"]]) {
    if (span[style]) node = el(tag, {}, node);
  }
  if (span.mention) node = el("span", { class: "mention" }, node);
  if (/^(https?:\/\/|mailto:)/i.test(span.url ?? "")) {
    node = el("a", { href: span.url, title: span.url, target: "_blank", rel: "noopener noreferrer" }, node);
  }
  return node;
}

const diffLines = { "+": "added", "-": "removed", "@": "note", "\\": "note" };

function renderBlock(block) {
  const spans = (block.spans ?? []).map(renderSpan);
  switch (block.kind) {
    case "heading":
      return el("h4", {}, ...spans);
    case "quote":
      return el("blockquote", {}, ...spans);
    case "item": {
      const item = el("p", { class: "item" }, el("span", {}, block.marker), el("span", {}, ...spans));
      item.style.setProperty("--depth", Math.min(block.depth ?? 0, 8));
      return item;
    }
    case "code": {
      const diff = block.language === "diff";
      const lines = plain([block]).replace(/\n$/, "").split("\n");
      return el("pre", { class: diff && "diff" }, ...lines.map((line) => el("span", { class: diff && diffLines[line[0]] }, line)));
    }
    default:
      return el("p", {}, ...spans);
  }
}

export function renderText(blocks) {
  const text = el("div", { class: "text" });
  for (const block of blocks ?? []) {
    text.appendChild(renderBlock(block)).classList.toggle("gap", Boolean(block.gap));
  }
  return text;
}

const riskTones = { "low risk": "good", "medium risk": "waiting", "high risk": "bad" };

// A title is one line, for a chat's notification. Here an icon and a pill stand for its emoji, which not every browser can draw.
function renderHeader({ title, tone }) {
  const [name, ...details] = title.replace(/^\p{Extended_Pictographic}\uFE0F? /u, "").split(" · ");
  const risk = Object.hasOwn(riskTones, details[0]) && details.shift();
  return el("header", {},
    !risk && icon(tone),
    el("h3", {}, name),
    risk && el("span", { class: "pill", "data-tone": riskTones[risk] }, risk),
    details.length && el("p", {}, details.join(" · ")));
}

// Each button carries its Data in data-tap.
export function renderCard(card) {
  const button = (b) => el("button", { type: "button", "data-tap": b.data, "data-tone": b.tone }, b.label);
  return el("div", { class: "card", role: "group", "aria-label": card.title, "data-tone": card.tone || "muted", "data-call": card.id },
    renderHeader(card),
    ...(card.sections ?? []).map((s) => el("section", {}, s.label && el("h4", { class: "label" }, s.label), renderText(s.body))),
    card.footer && el("footer", {}, renderText(card.footer)),
    card.buttons && el("div", { class: "buttons" }, ...card.buttons.map((row) => el("div", { class: "row" }, ...(row ?? []).map(button)))));
}

export function renderFile(file, url) {
  const size = file.size < 1024 ? `${file.size} B` : `${Math.round(file.size / 1024).toLocaleString()} KiB`;
  return el("figure", {},
    file.image && el("img", { src: url, alt: file.caption || file.name }),
    el("a", { href: url, download: file.name }, icon("download"), el("bdi", {}, file.name), el("small", {}, size)),
    file.caption && el("figcaption", {}, file.caption));
}
