// Lights the ways through a box, and moves along them with the arrow keys.

// followed is the ways that the arrow keys came along. Many names share a controller, so a box alone does not say where to go on.
let followed = new Set();

function light({ boxes, lines, canvas }, ways) {
  canvas.classList.toggle("tracing", Boolean(ways));
  for (const part of [...boxes, ...lines]) part.drawn.classList.toggle("lit", Boolean(ways) && !part.ways.isDisjointFrom(ways));
}

// beside is the nearest box to the left or the right that lies on a followed way.
function beside(box, lines, near, far) {
  return lines.filter((line) => line[near] === box && !line.ways.isDisjointFrom(followed)).map((line) => line[far])
    .sort((a, b) => Math.abs(a.top - box.top) - Math.abs(b.top - box.top))[0]?.drawn;
}

// below goes on into the next band.
function below(box, steps) {
  const column = findAll(`.node[data-step="${box.column.step}"]`);
  return column[column.indexOf(box.drawn) + steps];
}

const ARROWS = {
  ArrowUp: (box) => below(box, -1),
  ArrowDown: (box) => below(box, 1),
  ArrowLeft: (box, lines) => beside(box, lines, "to", "from"),
  ArrowRight: (box, lines) => beside(box, lines, "from", "to"),
};

function offerTracing(band) {
  let along = null; // What was followed, while an arrow key moves the focus.
  const rest = () => light(band, band.canvas.querySelector(":focus-visible") && followed);
  for (const box of band.boxes) {
    box.drawn.onpointerenter = () => light(band, box.ways);
    box.drawn.onpointerleave = box.drawn.onblur = rest;
    box.drawn.onfocus = () => {
      followed = along && !along.isDisjointFrom(box.ways) ? along.intersection(box.ways) : box.ways;
      if (!box.drawn.matches(":focus-visible")) return; // Scrolling would take the box from under a click.
      light(band, followed);
      reveal(box.drawn);
    };
    box.drawn.onkeydown = (event) => {
      if (!Object.hasOwn(ARROWS, event.key) || event.altKey || event.metaKey) return; // With those, an arrow is Back or Forward.
      event.preventDefault();
      along = followed;
      ARROWS[event.key](box, band.lines)?.focus({ preventScroll: true });
      along = null;
    };
  }
}
