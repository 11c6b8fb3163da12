// Turns ways into boxes and lines: which there are, how they group, and where they stand.

const MOST_BOXES = 12; // In one column of one band.
const LONGEST_RANGE = 22; // The characters that fit in a label such as "first ... last".
const BOX_HEIGHT = 42;
const PITCH = 52;

const domainOf = ({ label }, depth) => label.split(".").slice(1).slice(-depth).join(".") || label;

// A column's stops are what a way passes there. Its groupings are tried in order when there are too many.
const COLUMNS = [
  {
    title: "Names", step: "name", nouns: ["name"], left: 0, width: 25,
    stops(way) {
      const { kind, namespace, name } = parts(way.object);
      const absent = nameOf(way) !== way.name;
      return [{ id: absent ? way.object : way.name, label: nameOf(way), note: `${kind} ${[namespace, name].filter(Boolean).join("/")}`, absent, namespace }];
    },
    groupings: [(stop) => domainOf(stop, Infinity), (stop) => stop.namespace, (stop) => domainOf(stop, 2)],
  },
  {
    title: "Addresses", step: "address", nouns: ["address", "addresses"], left: 32.5, width: 17.5, hub: true,
    stops(way) {
      const [first, ...others] = way.addresses;
      const note = sentence(others.length && `and ${others.length} more`, routersOf(way), sourcesOf(way)) || way.loadBalancers[0]?.replace("Service/", "");
      return [{ id: sentence(way.addresses.join(", "), routersOf(way), sourcesOf(way), ...way.loadBalancers), label: first ?? (way.onNodes ? "Every node" : "No address"), note, absent: !first }];
    },
    groupings: [(stop) => stop.label],
  },
  {
    title: "Controllers", step: "controller", nouns: ["controller"], left: 54, width: 16, hub: true,
    stops(way) {
      if (!way.controller) {
        const label = way.object.startsWith("Ingress/") ? "No class" : "Direct";
        return way.backends.length ? [{ id: sentence(label, ...way.addresses, ...way.loadBalancers), label, absent: true }] : [];
      }
      const { kind, namespace, name } = parts(way.controller);
      return [{ id: way.controller, label: name, note: sentence(kind, namespace), namespace }];
    },
    groupings: [(stop) => stop.label, (stop) => (stop.absent ? stop.label : stop.namespace)],
  },
  {
    title: "Services", step: "service", nouns: ["Service"], left: 77.5, width: 22.5,
    stops: (way) => way.backends.map((backend) => {
      const { namespace, name } = parts(backend.service);
      const note = sentence(namespace, backend.port && `port ${backend.port}`, readinessOf(backend));
      return { id: `${backend.service}:${backend.port}`, label: name, note, namespace, findings: backend.findings };
    }),
    groupings: [(stop) => stop.namespace],
  },
];

// boxesOf makes a box for each stop in a column.
function boxesOf(ways, column) {
  const boxes = new Map();
  for (const way of ways) {
    for (const stop of column.stops(way)) {
      if (!boxes.has(stop.id)) boxes.set(stop.id, { ...stop, ways: new Set(), findings: new Set() });
      const box = boxes.get(stop.id);
      box.ways.add(way);
      for (const finding of stop.findings ?? way.findings) if (finding.step === column.step) box.findings.add(finding);
    }
  }
  return [...boxes.values()];
}

// grouped uses the first grouping that fits. If none does, it joins neighbours in the alphabet, which always makes room.
function grouped(boxes, column) {
  if (boxes.length <= MOST_BOXES) return boxes;
  const choices = column.groupings.map((grouping) => Map.groupBy(boxes, (box) => grouping(box) || "Other"))
    .filter((groups) => groups.size > 1 || boxes.every((box) => box.absent));
  const groups = choices.find((choice) => choice.size <= MOST_BOXES) ?? choices.sort((a, b) => a.size - b.size)[0];
  const named = [...(groups ?? boxes.map((box) => [box.label, [box]]))].sort(([a], [b]) => inOrder(a, b));
  const share = Math.ceil(named.length / MOST_BOXES);
  const joined = [];
  for (let start = 0; start < named.length; start += share) {
    const run = named.slice(start, start + share);
    const members = run.flatMap(([, group]) => group);
    const [first, last] = [run[0][0], run.at(-1)[0]];
    const absent = members.every((box) => box.absent);
    const fits = first !== last && first.length + last.length <= LONGEST_RANGE;
    joined.push(members.length === 1 ? members[0] : {
      id: `${first} to ${last}`, label: fits ? `${first} \u2026 ${last}` : first, group: true, absent,
      note: sentence(counted(members.length, ...(absent ? ["way"] : column.nouns)), first !== last && !fits && `up to ${last}`),
      ways: new Set(members.flatMap((box) => [...box.ways])),
      findings: new Set(members.flatMap((box) => [...box.findings])),
    });
  }
  return joined;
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
function layOut(ways) {
  const columns = COLUMNS.map((column) => grouped(boxesOf(ways, column), column).map((box) => Object.assign(box, { column })));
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
