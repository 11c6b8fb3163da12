// The search field, the filters and the keys that change the view, and the line that says what it holds.

const search = find("#search");

const tiles = [
  ...Object.keys(EXPOSURES).map((exposure) => ({
    tone: exposure, count: map.ways.filter((way) => way.exposure === exposure).length, title: exposure,
    isPressed: () => view.exposure === exposure, filters: (on) => ({ exposure: on ? exposure : "" }),
  })),
  {
    tone: worstOf(map.findings), count: map.findings.length, title: map.findings.length === 1 ? "finding" : "findings",
    isPressed: () => view.findings, filters: (on) => ({ findings: on }),
  },
];

// labelOf falls back on the link's own words where the map no longer has what they name.
function labelOf({ column, by, first, last }) {
  const stops = by === BY_ID ? map.ways.flatMap((way) => column.stops(way)) : [];
  const label = (key) => stops.find((stop) => stop.id === key)?.label ?? key;
  const title = by === BY_ID && first === last ? column.nouns[0].replace(/^./, (letter) => letter.toUpperCase()) : column.title;
  return `${title}: ${distinct([label(first), label(last)]).join(" \u2026 ")}`;
}

function unpick(pick) {
  const focus = () => findByData("pick", fragmentOfPick(pick));
  go(refiltered(view, { picks: view.picks.filter((other) => fragmentOfPick(other) !== fragmentOfPick(pick)) }), { focus });
}

function drawControls(ways) {
  const labels = view.picks.map(labelOf);
  const filters = sentence(view.query && `\u201c${view.query}\u201d`, view.exposure, view.findings && "with findings", ...labels);
  const all = counted(map.ways.length, "way in", "ways in");
  document.title = visible([filters, map.source, "Portico map"].filter(Boolean).join(" - "));
  if (search.value !== view.query) search.value = view.query;
  for (const { drawn, isPressed } of tiles) drawn.ariaPressed = isPressed();
  find("#count").textContent = filters ? `${number(ways.length)} of ${all}` : map.ways.length ? all : "No way in was found.";
  find("#filters").textContent = visible(filters && `Only: ${filters}`);
  find("#picks").replaceChildren(...view.picks.map((pick, i) => button("", () => unpick(pick), labels[i])));
  find("#clear").hidden = !filters;
}

// stepBack undoes one thing: the search that is being typed, the last pick, the filters, or the open details.
function stepBack(from) {
  if (from === search && view.query) go(refiltered(view, { query: "" }));
  else if (view.picks.length) go(refiltered(view, { picks: view.picks.slice(0, -1) }));
  else go(filtersOf(view) ? WHOLE : { ...view, rows: WHOLE.rows });
}

function onKey(event) {
  if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    search.select();
    search.focus();
  } else if (event.key === "Escape" && !event.isComposing) {
    event.preventDefault();
    stepBack(event.target);
  }
}

function offerControls() {
  for (const tile of tiles) {
    const toggle = () => go(refiltered(view, tile.filters(!tile.isPressed())));
    tile.drawn = button(spaced("tile", tile.tone), toggle, element("b", "", number(tile.count)), " ", tile.title);
    find("#tiles").append(tile.drawn);
  }
  // On a touch screen, the focus in the search field would bring up a keyboard.
  find("#clear").onclick = () => go(WHOLE, { focus: () => (matchMedia("(pointer: coarse)").matches ? tiles[0].drawn : search) });
  find(".skip").onclick = (event) => {
    event.preventDefault(); // Its fragment would replace the view's.
    find("#names").focus();
  };
  search.oninput = () => goTyping(search.value);
  search.onchange = search.onblur = endTyping;
  document.onkeydown = onKey;
}
