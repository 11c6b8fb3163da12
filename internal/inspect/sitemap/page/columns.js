// The diagram's columns: what a way passes in each, and which of that a pick admits.

const MOST_IN_ID = 4; // Addresses. An id goes into links.

const domainOf = ({ label }, depth) => label.split(".").slice(1).slice(-depth).join(".") || label;

function frontOf(way) {
  const rest = way.addresses.length - MOST_IN_ID;
  return spaced(...way.addresses.slice(0, MOST_IN_ID), rest > 0 && `and ${rest} more`, routersOf(way), sourcesOf(way), ...way.loadBalancers) || "none";
}

// A column's stops are what a way passes there. Its groupings are tried in order when there are too many.
const COLUMNS = [
  {
    title: "Names", step: "name", nouns: ["name"], left: 0, width: 25,
    stops(way) {
      const { kind, namespace, name } = parts(way.object);
      const note = spaced(way.inferred && "inferred from", kind, [namespace, name].filter(Boolean).join("/"));
      return [{ id: isNamed(way) ? way.name : way.object, label: nameOf(way), note, absent: !isNamed(way), namespace, wider: widerByName(way) }];
    },
    groupings: { domain: (stop) => domainOf(stop, Infinity), namespace: (stop) => stop.namespace, site: (stop) => domainOf(stop, 2) },
  },
  {
    title: "Addresses", step: "address", nouns: ["address", "addresses"], left: 32.5, width: 17.5, hub: true,
    stops(way) {
      const [first, others] = [way.addresses[0], way.addresses.length - 1];
      const note = sentence(others > 0 && `and ${others} more`, routersOf(way), sourcesOf(way)) || way.loadBalancers[0]?.replace("Service/", "");
      return [{ id: frontOf(way), label: first ?? (way.onNodes ? "Every node" : "No address"), note, absent: !first }];
    },
    groupings: { label: (stop) => stop.label },
  },
  {
    title: "Controllers", step: "controller", nouns: ["controller"], left: 54, width: 16, hub: true,
    stops(way) {
      if (!way.controller) {
        const label = { Ingress: "No class", Service: "Direct" }[parts(way.object).kind] ?? (way.loadBalancers.length ? "Direct" : "Not known");
        return way.backends.length ? [{ id: spaced(label, frontOf(way)), label, absent: true }] : [];
      }
      const { kind, namespace, name } = parts(way.controller);
      return [{ id: way.controller, label: name, note: sentence(kind, namespace), namespace }];
    },
    groupings: { label: (stop) => stop.label, namespace: (stop) => (stop.absent ? stop.label : stop.namespace) },
  },
  {
    title: "Services", step: "service", nouns: ["Service"], left: 77.5, width: 22.5,
    stops: (way) => way.backends.map((backend) => {
      const { namespace, name } = parts(backend.service);
      const note = sentence(namespace, backend.port && `port ${backend.port}`, readinessOf(backend));
      return { id: serviceOf(backend), label: name, note, namespace, findings: backend.findings, wider: widerByService(way, backend) };
    }),
    groupings: { namespace: (stop) => stop.namespace },
  },
];

// BY_ID is the grouping that every column has, and that tells all its stops apart.
const BY_ID = "";
const keyOf = (stop, column, by) => (by === BY_ID ? stop.id : column.groupings[by](stop) || "Other");

// A pick is a box that the reader chose: the stops of a column whose key lies from first to last. That of a group keeps to its band.
const pickOf = (column, id) => ({ column, by: BY_ID, first: id, last: id, band: "" });
const pickOfName = (way) => pickOf(COLUMNS[0], COLUMNS[0].stops(way)[0].id);

function admits({ column, by, first, last, band }, way, stop) {
  const key = keyOf(stop, column, by);
  return (!band || way.exposure === band) && (first === last ? key === first : inOrder(first, key) <= 0 && inOrder(key, last) <= 0);
}

const stopsOf = (way, column, picks) => column.stops(way).filter((stop) => picks.every((pick) => pick.column !== column || admits(pick, way, stop)));
const passes = (way, picks) => picks.every(({ column }) => stopsOf(way, column, picks).length > 0);
