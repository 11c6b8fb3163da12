// The map's data, and the one way in which its text reaches the page.

const map = JSON.parse(document.getElementById("data").textContent);

const EXPOSURES = {
  public: { title: "Public", meaning: "open towards the internet" },
  unknown: { title: "Unknown", meaning: "may be public; the cluster does not say" },
  internal: { title: "Internal", meaning: "on private addresses only" },
};
const SEVERITIES = ["error", "warning", "note"];

// visible spells out the characters that would hide or reorder their neighbours.
const visible = (text) => text.replace(/[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);

// element makes strings into text nodes, never into markup, and leaves out empty children.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean).map((child) => (typeof child === "string" ? visible(child) : child)));
  return made;
}

function button(className, onclick, ...children) {
  return Object.assign(element("button", className, ...children), { type: "button", onclick });
}

const number = (count) => count.toLocaleString("en");
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
const distinct = (items) => [...new Set(items)];
const inOrder = new Intl.Collator("en", { numeric: true }).compare;
const worstOf = (findings) => SEVERITIES.find((severity) => findings.some((finding) => finding.severity === severity));

// parts splits Kind/namespace/name and Kind/name. A class that is named by annotation may hold a slash itself.
function parts(object) {
  const [kind, ...rest] = object.split("/");
  const namespace = rest.length > 1 && kind !== "IngressClass" ? rest.shift() : "";
  return { kind, namespace, name: rest.join("/") };
}

const nameOf = (way) => (way.name === "*" ? "Any name" : way.name || "No name");
const sourcesOf = (way) => (way.sourceRanges.length ? `only from ${way.sourceRanges.join(", ")}` : "");
const routersOf = (way) => (way.frontends.length ? `via Router ${distinct(way.frontends.map(({ router }) => router)).join(", ")}` : "");
const readinessOf = (backend) => (backend.ready === undefined ? "" : `${number(backend.ready)} ready`);
const sentence = (...phrases) => phrases.filter(Boolean).join(" \u00b7 ");

for (const way of map.ways) {
  for (const holder of [way, ...way.backends]) holder.findings = holder.findings.map((index) => map.findings[index]);
  way.searchText = [
    nameOf(way), way.exposure, way.object, way.loadBalancers, way.controller, way.addresses, way.sourceRanges, way.ports,
    routersOf(way), way.frontends.map((frontend) => [frontend.name, frontend.binds]),
    way.dns.map((entry) => [entry.target, entry.state, entry.records]),
    way.backends.map((backend) => [`${backend.service}:${backend.port}`, backend.path]),
    way.findings.map((finding) => [finding.code, finding.severity]),
  ].flat(3).join("\n").toLowerCase();
}
