// Starts the page, and redraws it for each view.

let diagramFilters = null;

// redraw leaves the diagram, and how far it is scrolled, alone while the filters stay the same.
function redraw() {
  const ways = waysIn(view);
  drawControls(ways);
  if (filtersOf(view) !== diagramFilters) drawDiagram(ways, view.picks);
  diagramFilters = filtersOf(view);
  drawLists(ways);
}

const gapItem = (words) => (gap) => element("li", "", `${words} (${gap.checks.join(", ")}): ${gap.cause}`);
const unreadItem = (unread) => element("li", "",
  `Not read: ${sentence(unread.what, placeOf(unread), unread.cause)}`,
  unread.supply && ". Supply it with ", unread.supply && element("code", "", unread.supply));

find("#source").textContent = visible(sentence(map.source, `${map.time.slice(0, 16).replace("T", " ")} UTC`));
find("#version").textContent = `Made by Portico ${map.version}.`;
find("#unread").hidden = map.notChecked.length === 0;
find("#unread ul").append(...map.notChecked.map(gapItem("Not checked")));
find(map.notChecked.length ? "#unread ul" : "#skipped").append(...(map.notRead ?? []).map(unreadItem));
find("#skipped").append(...map.skipped.map(gapItem("Skipped")), ...(map.notes ?? []).map((note) => element("li", "", note)));
offerThemes();
offerControls();
redraw();

// A link to a row leads to that row.
const linked = map.ways.find((way) => view.rows.get(way.key));
if (linked) rowOf(linked)?.scrollIntoView();
