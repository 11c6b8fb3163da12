// Draws the diagram, a band for each exposure. Widths are percentages, so that nothing is measured and a resize needs no script.

const SVG = "http://www.w3.org/2000/svg";

function shape(tag, attributes) {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

function inColumn(made, column) {
  Object.assign(made.style, { left: `${column.left}%`, width: `${column.width}%` });
  return made;
}

function drawLine({ from, to, ways }) {
  const [x1, y1, x2, y2] = [from.column.left + from.column.width, from.top + BOX_HEIGHT / 2, to.column.left, to.top + BOX_HEIGHT / 2];
  const middle = (x1 + x2) / 2;
  const broken = !to.group && !to.column.hub && worstOf([...to.findings]) === "error";
  return shape("path", {
    class: broken ? "edge error" : "edge",
    d: `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}`,
    "stroke-width": 1.5 + Math.log10(ways.size),
  });
}

function choose(pick) {
  if (!view.picks.map(fragmentOfPick).includes(fragmentOfPick(pick))) go(refiltered(view, { picks: [...view.picks, pick] }));
}

// widerTag warns that a name or a Service also has a way in a wider band, which a filter may hide.
const widerTag = (wider, some) => wider && element("span", `tag wider ${wider}`, spaced(some && "some", wider === "public" ? "also public" : "may be public"));

function drawBox(box, band) {
  const findings = [...box.findings];
  const severity = worstOf(findings);
  const classes = spaced("node", box.column.hub && !box.absent && "hub", box.group && "group", box.absent && "absent", severity);
  const others = box.column === COLUMNS[0] && !box.group ? distinct([...box.ways].map((way) => way.object)).length - 1 : 0;
  const note = spaced(box.note, others && `and ${number(others)} more`);
  const node = button(classes, () => choose(box.pick),
    element("span", "words", element("b", "", box.label), note && element("small", "", note)),
    element("span", "tags", widerTag(box.wider, box.group),
      severity && element("span", "tag", findings.length === 1 ? findings[0].code : counted(findings.length, "finding"))));
  const told = findings.slice(0, 3).map((finding) => `${finding.code}: ${finding.cause}. Fix: ${finding.fix}.`);
  node.title = [sentence(box.label, note), ...told].map(visible).join("\n");
  node.style.top = `${box.top}px`;
  const pick = fragmentOfPick(box.pick);
  return inColumn(withData(node, { id: `${band} ${pick}`, pick, step: box.column.step }), box.column);
}

function drawBand(exposure, ways, picks) {
  const { boxes, lines, height } = layOut(exposure, ways, picks);
  const svg = shape("svg", { viewBox: `0 0 100 ${height}`, preserveAspectRatio: "none", "aria-hidden": true });
  svg.append(...lines.map((line) => (line.drawn = drawLine(line))));
  const canvas = element("div", "canvas", svg, ...boxes.map((box) => (box.drawn = drawBox(box, exposure))));
  canvas.style.height = `${height}px`;
  offerTracing({ boxes, lines, canvas });
  const { title, meaning } = EXPOSURES[exposure];
  return element("section", `band ${exposure}`,
    element("h2", "", title, " ", element("small", "", meaning)),
    element("div", "heads", ...COLUMNS.map((column) => inColumn(element("span", "", column.title), column))),
    canvas);
}

function drawDiagram(ways, picks) {
  const bands = Map.groupBy(ways, (way) => way.exposure);
  find("#diagram").replaceChildren(...Object.keys(EXPOSURES).filter((exposure) => bands.has(exposure))
    .map((exposure) => drawBand(exposure, bands.get(exposure), picks)));
}
