// Draws one band of the diagram. Widths are percentages, so that nothing is measured and a resize needs no script.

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

function drawBox(box, pick) {
  const findings = [...box.findings];
  const severity = worstOf(findings);
  const classes = ["node", box.column.hub && !box.absent && "hub", box.group && "group", box.absent && "absent", severity];
  const node = button(classes.filter(Boolean).join(" "), () => pick(box),
    element("span", "words", element("b", "", box.label), box.note && element("small", "", box.note)),
    severity && element("span", "tag", findings.length === 1 ? findings[0].code : counted(findings.length, "finding")));
  const told = findings.slice(0, 3).map((finding) => `${finding.code}: ${finding.cause}. Fix: ${finding.fix}.`);
  node.title = [sentence(box.label, box.note), ...told].map(visible).join("\n");
  node.dataset.id = `${box.column.step} ${box.id}`;
  node.style.top = `${box.top}px`;
  return inColumn(node, box.column);
}

// neighbour is the box that an arrow key leads to: the next in the column, or the nearest along a line.
function neighbour(box, key, { boxes, lines }) {
  const candidates = {
    ArrowUp: () => boxes.filter((other) => other.column === box.column && other.top < box.top),
    ArrowDown: () => boxes.filter((other) => other.column === box.column && other.top > box.top),
    ArrowLeft: () => lines.filter((line) => line.to === box).map((line) => line.from),
    ArrowRight: () => lines.filter((line) => line.from === box).map((line) => line.to),
  }[key]?.() ?? [];
  return candidates.sort((a, b) => Math.abs(a.top - box.top) - Math.abs(b.top - box.top))[0];
}

function drawBand(exposure, ways, pick) {
  const layout = layOut(ways);
  const { boxes, lines, height } = layout;
  const svg = shape("svg", { viewBox: `0 0 100 ${height}`, preserveAspectRatio: "none", "aria-hidden": true });
  svg.append(...lines.map((line) => (line.drawn = drawLine(line))));
  const canvas = element("div", "canvas", svg, ...boxes.map((box) => (box.drawn = drawBox(box, pick))));
  canvas.style.height = `${height}px`;

  const trace = (box) => {
    canvas.classList.toggle("tracing", Boolean(box));
    for (const part of [...boxes, ...lines]) part.drawn.classList.toggle("lit", Boolean(box) && !part.ways.isDisjointFrom(box.ways));
  };
  for (const box of boxes) {
    box.drawn.onpointerenter = box.drawn.onfocus = () => trace(box);
    box.drawn.onpointerleave = box.drawn.onblur = () => trace(null);
    box.drawn.onkeydown = (event) => {
      const next = !event.altKey && neighbour(box, event.key, layout);
      if (next) {
        event.preventDefault();
        next.drawn.focus();
      }
    };
  }
  const { title, meaning } = EXPOSURES[exposure];
  return element("section", `band ${exposure}`,
    element("h2", "", title, " ", element("small", "", meaning)),
    element("div", "heads", ...COLUMNS.map((column) => inColumn(element("span", "", column.title), column))),
    canvas);
}
