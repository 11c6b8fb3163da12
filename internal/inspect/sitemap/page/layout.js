// Turns ways into boxes and lines: which there are, how they group, and where they stand.

const MOST_BOXES = 12; // In one column of one band.
const LONGEST_RANGE = 22; // The characters that fit in a label such as "first ... last".
const BOX_HEIGHT = 42;
const PITCH = 52;

// boxesOf makes a box for each stop in a column.
function boxesOf(ways, column, picks) {
  const boxes = new Map();
  for (const way of ways) {
    for (const stop of stopsOf(way, column, picks)) {
      if (!boxes.has(stop.id)) boxes.set(stop.id, { ...stop, pick: pickOf(column, stop.id), ways: new Set(), findings: new Set() });
      const box = boxes.get(stop.id);
      box.ways.add(way);
      for (const finding of stop.findings ?? way.findings) if (finding.step === column.step) box.findings.add(finding);
    }
  }
  return [...boxes.values()];
}

// groupsOf uses the first grouping that fits, or else the one with the fewest groups.
// Boxes such as "Direct" may all become one group, until that has been opened.
function groupsOf(boxes, column, picks) {
  const groupBy = (by) => ({ by, groups: Map.groupBy(boxes, (box) => keyOf(box, column, by)) });
  const mayBeOne = boxes.every((box) => box.absent) && !picks.some((pick) => pick.column === column);
  const choices = Object.keys(column.groupings).map(groupBy).filter(({ groups }) => groups.size > 1 || mayBeOne);
  return choices.find(({ groups }) => groups.size <= MOST_BOXES) ?? choices.sort((a, b) => a.groups.size - b.groups.size)[0] ?? groupBy(BY_ID);
}

function groupBox(members, pick) {
  const [first, last] = pick.by === BY_ID ? [members[0].label, members.at(-1).label] : [pick.first, pick.last];
  const absent = members.every((box) => box.absent);
  const fits = first !== last && first.length + last.length <= LONGEST_RANGE;
  return {
    pick, label: fits ? `${first} \u2026 ${last}` : first, group: true, absent,
    note: sentence(counted(members.length, ...(absent ? ["way"] : pick.column.nouns)), first !== last && !fits && `up to ${last}`),
    wider: Object.keys(EXPOSURES).find((exposure) => members.some((box) => box.wider === exposure)),
    ways: new Set(members.flatMap((box) => [...box.ways])),
    findings: new Set(members.flatMap((box) => [...box.findings])),
  };
}

// grouped joins groups that are neighbours in the alphabet where there are still too many, which always makes room.
function grouped(boxes, column, picks, band) {
  if (boxes.length <= MOST_BOXES) return boxes;
  const { by, groups } = groupsOf(boxes, column, picks);
  const keys = [...groups.keys()].sort(inOrder);
  const share = Math.ceil(keys.length / MOST_BOXES);
  return Array.from({ length: Math.ceil(keys.length / share) }, (_, i) => {
    const run = keys.slice(i * share, (i + 1) * share);
    const members = run.flatMap((key) => groups.get(key));
    return members.length === 1 ? members[0] : groupBox(members, { column, by, first: run[0], last: run.at(-1), band });
  });
}

// linesBetween joins the boxes of neighbouring columns that share a way.
function linesBetween(left, right) {
  const lines = [];
  for (const from of left) {
    for (const to of right) {
      const ways = from.ways.intersection(to.ways);
      if (ways.size) lines.push({ from, to, ways });
    }
  }
  return lines;
}

// settle moves boxes from where they want to be until none overlap, and all are inside the band.
function settle(boxes, height) {
  boxes.sort((a, b) => a.top - b.top);
  boxes.forEach((box, i) => (box.top = Math.max(box.top, i ? boxes[i - 1].top + PITCH : 0)));
  boxes.toReversed().forEach((box, i, upward) => (box.top = Math.min(box.top, (i ? upward[i - 1].top : height) - PITCH)));
}

// layOut sorts the names by where they lead, and puts each later box level with its names, so that few lines cross.
function layOut(band, ways, picks) {
  const columns = COLUMNS.map((column) => grouped(boxesOf(ways, column, picks), column, picks, band).map((box) => Object.assign(box, { column })));
  const height = Math.max(...columns.map((boxes) => boxes.length)) * PITCH;
  const routeOf = ({ ways: [way] }) => sentence(way.controller || "none", way.addresses[0]);
  columns[0].sort((a, b) => (a.group || b.group ? 0 : inOrder(routeOf(a), routeOf(b))));
  columns[0].forEach((box, i) => (box.top = ((i + 0.5) * height) / columns[0].length - PITCH / 2));
  const lines = columns.slice(1).flatMap((boxes, previous) => {
    for (const box of boxes) {
      const names = columns[0].filter((name) => !name.ways.isDisjointFrom(box.ways));
      box.top = names.reduce((sum, name) => sum + name.top, 0) / names.length;
    }
    settle(boxes, height);
    return linesBetween(columns[previous], boxes);
  });
  return { boxes: columns.flat(), lines, height };
}
