// Fills the findings and the table a page at a time, which keeps the document small. A printout has them all.

let printing = false;

// fill draws at least the first so many items, and gives the focus to the first that "Show more" adds.
function fill(list, items, { pageSize, atLeast = 0, draw }) {
  const [container, more] = [find(`#${list} :is(ul, tbody)`), find(`#${list} .more`)];
  const shown = printing ? items.length : Math.max(pageSize, atLeast, view.shown[list] ?? 0);
  const drawn = new DocumentFragment();
  for (const item of items.slice(0, shown)) drawn.append(...[draw(item)].flat());
  container.replaceChildren(drawn);
  find(`#${list}`).hidden = items.length === 0;
  more.hidden = shown >= items.length;
  more.textContent = `Show more (${number(items.length - shown)} left)`;
  const focus = () => container.querySelectorAll(".open, :scope > .finding")[shown];
  more.onclick = () => go({ ...view, shown: { ...view.shown, [list]: shown + pageSize } }, { replace: true, focus });
}

function drawLists(ways) {
  const oneName = ways.length === 1 || (ways.length <= MOST_IN_CELL && ways.every((way) => isNamed(way) && way.name === ways[0].name));
  const lastOpen = ways.findLastIndex((way) => view.rows.get(way.key));
  fill("findings", findingsIn(view, ways), { pageSize: 10, draw: drawListedFinding });
  fill("names", ways, { pageSize: 100, atLeast: lastOpen + 1, draw: (way) => drawRow(way, oneName) });
}

function setPrinting(on) {
  printing = on;
  keepingFocus(redraw);
}

addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
