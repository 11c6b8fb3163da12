// Draws the table's rows and their details.

const MOST_IN_CELL = 3;

const cell = (label, ...children) => withData(element("td", "", ...children), { label });

function few(texts) {
  const rest = texts.length - MOST_IN_CELL;
  return [...texts.slice(0, MOST_IN_CELL).map((text) => element("div", "", text)), rest > 0 && element("small", "", `and ${number(rest)} more`)];
}

const rowOf = (way) => findByData("id", `row ${way.key}`);

// linkToName leads to every way of a name, whatever the filters, with the focus on the row of this one.
const linkToName = (way, className, ...children) => link(className, { ...WHOLE, picks: [pickOfName(way)] }, () => rowOf(way), ...children);

// widerWays are those that open the same name, a wildcard over it, or one of its Services to more clients.
function widerWays(way) {
  const rank = ({ exposure }) => Object.keys(EXPOSURES).indexOf(exposure);
  const related = [waysByName.get(way.name)?.[0], ...wildcardsOver(way.name), ...way.backends.map((backend) => widestTo.get(backend.service))];
  return distinct(related).filter((other) => other && rank(other) < rank(way));
}

// guardOf lets a guard stand alone only where it is shown to be in force.
function guardOf({ kind, values, inForce, reason }) {
  const doubt = inForce !== "yes" && [inForce === "no" ? "not enforced" : "not known to be enforced", reason].filter(Boolean).join(": ");
  return spaced(kind, values?.join(", "), doubt && `(${doubt})`);
}

function drawDetails(way) {
  const facts = {
    [`Why ${way.exposure}`]: [way.reason],
    "Wider ways": widerWays(way).map((other) => linkToName(other, "", sentence(nameOf(other), other.object, other.exposure))),
    Addresses: way.addresses,
    DNS: way.dns.map((entry) => sentence(`DNSTarget ${entry.target}`, entry.state ?? "not read", entry.records)),
    Firewall: way.frontends.map(({ router, name, binds }) => sentence(`Router ${router}`, `frontend ${name}`, binds?.join(", "))),
    "Load balancer": [sentence(...way.loadBalancers, sourcesOf(way))],
    "Open ports": [way.ports.join(", ") + (way.onNodes && way.ports.length ? ", on every node" : "")],
    "Host ports": way.loadBalancers.length ? [way.hostPorts?.join(", ")] : [], // Otherwise they are the open ports.
    Controller: [way.controller],
    Certificate: way.certificates.map(({ secret, expires }) => sentence(secret ?? "the controller's default", expires && `expires ${expires.slice(0, 10)}`)),
    Routes: way.backends.map((backend) => sentence([backend.path, serviceOf(backend)].filter(Boolean).join(" \u2192 "), readinessOf(backend),
      ...(backend.guards ?? []).map(guardOf))),
  };
  const list = element("dl", "", ...Object.entries(facts).filter(([, values]) => values[0])
    .flatMap(([term, values]) => [element("dt", "", term), ...values.map((value) => element("dd", "", value))]));
  const whole = element("td", "", list, element("ul", "", ...way.findings.map((finding) => drawFinding(finding))));
  whole.colSpan = 6;
  return element("tr", "details", whole);
}

// drawRow returns the row, and its details after it if it is open.
function drawRow(way, openAtFirst) {
  const open = view.rows.get(way.key) ?? openAtFirst;
  const opener = button("open", () => {
    const rows = new Map(view.rows).set(way.key, !open);
    if (open !== openAtFirst) rows.delete(way.key);
    go({ ...view, rows });
  }, nameOf(way));
  withData(opener, { id: `row ${way.key}` }).ariaExpanded = open;
  const controller = way.controller && parts(way.controller);
  const passage = sentence(routersOf(way), sourcesOf(way));
  const codes = Map.groupBy(way.findings, (finding) => finding.code);
  const widerService = Object.keys(EXPOSURES).find((exposure) => way.backends.some((backend) => widerByService(way, backend) === exposure));
  const row = element("tr", "way",
    element("td", "", opener, element("small", "", spaced(way.inferred && "inferred from", way.object))),
    cell("Exposure", element("span", `tag ${way.exposure}`, EXPOSURES[way.exposure].title),
      widerByName(way) && linkToName(way, "", widerTag(widerByName(way)))),
    cell("Addresses", ...few(way.addresses), way.onNodes && "Every node", passage && element("small", "", passage)),
    cell("Controller", controller?.name, controller && element("small", "", sentence(controller.kind, controller.namespace))),
    cell("Services", ...few(distinct(way.backends.map(serviceOf))), widerTag(widerService, way.backends.some((backend) => !widerByService(way, backend)))),
    cell("Findings", ...[...codes].map(([code, [first]]) => element("span", `tag ${first.severity}`, code))));
  return open ? [row, drawDetails(way)] : [row];
}
