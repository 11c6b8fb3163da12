// Holds what the reader has asked to see, and redraws the page when that changes.

const find = (selector) => document.querySelector(selector);
const search = find("#search");
const filter = { exposure: "", findings: false, picks: [] };
const searchWords = () => search.value.toLowerCase().split(/\s+/).filter(Boolean);

// Findings of Portico itself, for example, are on no way.
const onWays = new Set(map.ways.flatMap((way) => way.findings));

function shownWays() {
  const words = searchWords();
  return map.ways.filter((way) =>
    (!filter.exposure || way.exposure === filter.exposure) && (!filter.findings || way.findings.length > 0) &&
    filter.picks.every((box) => box.ways.has(way)) && words.every((word) => way.searchText.includes(word)));
}

function shownFindings(ways) {
  const concerned = new Set(ways.flatMap((way) => way.findings));
  const asked = (finding) => searchWords().every((word) => sentence(finding.code, finding.severity, finding.object).toLowerCase().includes(word));
  return map.findings.filter((finding) => concerned.has(finding) || (!onWays.has(finding) && !filter.exposure && !filter.picks.length && asked(finding)));
}

// redrawAt keeps the keyboard's place, although every box is made anew.
function redrawAt(box) {
  redraw();
  const nodes = [...document.querySelectorAll(".node")];
  (nodes.find((node) => node.dataset.id === box.drawn.dataset.id) ?? nodes[0] ?? search).focus();
}

function pick(box) {
  if (box.ways.size < shownWays().length) filter.picks.push(box);
  redrawAt(box);
}

function unpick(box) {
  filter.picks = filter.picks.filter((other) => other !== box);
  redrawAt(box);
}

function showAll() {
  Object.assign(filter, { exposure: "", findings: false, picks: [] });
  search.value = "";
  redraw();
}

function tile(tone, count, title, isPressed, toggle) {
  const drawn = button(`tile ${tone}`, () => {
    toggle();
    redraw();
  }, element("b", "", number(count)), " ", title);
  return { drawn, isPressed };
}

const countOf = (exposure) => map.ways.filter((way) => way.exposure === exposure).length;
const tiles = [
  ...Object.keys(EXPOSURES).map((exposure) => tile(exposure, countOf(exposure), exposure,
    () => filter.exposure === exposure, () => (filter.exposure = filter.exposure === exposure ? "" : exposure))),
  tile(worstOf(map.findings) ?? "", map.findings.length, map.findings.length === 1 ? "finding" : "findings",
    () => filter.findings, () => (filter.findings = !filter.findings)),
];

function redraw() {
  const ways = shownWays();
  const narrowed = Boolean(filter.exposure || filter.findings || filter.picks.length || search.value);
  const all = counted(map.ways.length, "way in", "ways in");
  find("#count").textContent = narrowed ? `${number(ways.length)} of ${all}` : map.ways.length ? all : "No way in was found.";
  find("#clear").hidden = !narrowed;
  find("#picks").replaceChildren(...filter.picks.map((box) => button("", () => unpick(box), box.group ? sentence(box.label, box.note) : box.label)));
  for (const { drawn, isPressed } of tiles) drawn.ariaPressed = isPressed();

  const bands = Map.groupBy(ways, (way) => way.exposure);
  find("#diagram").replaceChildren(...Object.keys(EXPOSURES).filter((exposure) => bands.has(exposure))
    .map((exposure) => drawBand(exposure, bands.get(exposure), pick)));
  fill(find("#findings"), find("#findings ul"), shownFindings(ways), 10, drawFinding);
  fill(find("#names"), find("tbody"), ways, 100, (way) => drawRow(way, ways.length === 1));
}

function onKey(event) {
  if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    search.select();
    search.focus();
  } else if (event.key === "Escape" && !(event.target === search && search.value)) { // There, the browser empties the field.
    if (filter.picks.length) unpick(filter.picks.at(-1));
    else if (!find("#clear").hidden) showAll();
  }
}

function offerThemes() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const chosen = document.documentElement.dataset;
  const isDark = () => (chosen.theme ? chosen.theme === "dark" : system.matches);
  const label = () => (find("#theme").textContent = isDark() ? "Light theme" : "Dark theme");
  find("#theme").onclick = () => {
    chosen.theme = isDark() ? "light" : "dark";
    label();
  };
  system.onchange = label;
  label();
}

const gapItem = (words) => (gap) => element("li", "", `${words} (${gap.checks.join(", ")}): ${gap.cause}`);

document.title = visible(`${map.source} - Portico map`);
find("#source").textContent = visible(sentence(map.source, `${map.time.slice(0, 16).replace("T", " ")} UTC`));
find("#version").textContent = `Made by Portico ${map.version}.`;
find("#unread").hidden = map.notChecked.length === 0;
find("#unread ul").append(...map.notChecked.map(gapItem("Not checked")));
find("#skipped").append(...map.skipped.map(gapItem("Skipped")), ...(map.notes ?? []).map((note) => element("li", "", note)));
find("#tiles").append(...tiles.map(({ drawn }) => drawn));
find("#clear").onclick = () => {
  showAll();
  search.focus();
};
search.oninput = redraw;
document.onkeydown = onKey;
offerThemes();
redraw();
