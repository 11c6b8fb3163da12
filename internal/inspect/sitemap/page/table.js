// Draws the findings and the table's rows.

const MOST_IN_CELL = 3;

function drawFinding(finding) {
  return element("li", "finding",
    element("div", "", element("span", `tag ${finding.severity}`, finding.code)),
    element("div", "",
      element("small", "", sentence(finding.severity, finding.object, finding.file)),
      element("p", "", finding.cause),
      element("p", "fix", ...finding.fix.split("`").map((piece, i) => (i % 2 ? element("code", "", piece) : piece)))));
}

function cell(label, ...children) {
  const made = element("td", "", ...children);
  made.dataset.label = label;
  return made;
}

function few(texts) {
  const rest = texts.length - MOST_IN_CELL;
  return [...texts.slice(0, MOST_IN_CELL).map((text) => element("div", "", text)), rest > 0 && element("small", "", `and ${number(rest)} more`)];
}

const serviceOf = (backend) => backend.service.replace("Service/", "") + (backend.port ? `:${backend.port}` : "");

function drawDetails(way) {
  const facts = {
    [`Why ${way.exposure}`]: [way.reason],
    Addresses: way.addresses,
    DNS: way.dns.map((entry) => sentence(`DNSTarget ${entry.target}`, entry.state ?? "not read", entry.records)),
    Firewall: way.frontends.map(({ router, name, binds }) => sentence(`Router ${router}`, `frontend ${name}`, binds?.join(", "))),
    "Load balancer": [sentence(...way.loadBalancers, sourcesOf(way))],
    "Open ports": [way.ports.join(", ") + (way.onNodes && way.ports.length ? ", on every node" : "")],
    Controller: [way.controller],
    Certificate: way.certificates.map(({ secret, expires }) => sentence(secret ?? "the controller's default", expires && `expires ${expires.slice(0, 10)}`)),
    Routes: way.backends.map((backend) => sentence([backend.path, serviceOf(backend)].filter(Boolean).join(" \u2192 "), readinessOf(backend))),
  };
  const list = element("dl", "", ...Object.entries(facts).filter(([, values]) => values[0])
    .flatMap(([term, values]) => [element("dt", "", term), ...values.map((value) => element("dd", "", value))]));
  const whole = element("td", "", list, element("ul", "", ...way.findings.map(drawFinding)));
  whole.colSpan = 6;
  return element("tr", "details", whole);
}

// drawRow returns the row, and its details after it if it begins open.
function drawRow(way, beginOpen) {
  let details = beginOpen ? drawDetails(way) : null;
  const opener = button("open", () => {
    details?.remove();
    details = details ? null : drawDetails(way);
    if (details) row.after(details);
    opener.ariaExpanded = Boolean(details);
  }, nameOf(way));
  opener.ariaExpanded = beginOpen;
  const controller = way.controller && parts(way.controller);
  const passage = sentence(routersOf(way), sourcesOf(way));
  const codes = Map.groupBy(way.findings, (finding) => finding.code);
  const row = element("tr", "way",
    element("td", "", opener, element("small", "", way.object)),
    cell("Exposure", element("span", `tag ${way.exposure}`, EXPOSURES[way.exposure].title)),
    cell("Addresses", ...few(way.addresses), way.onNodes && "Every node", passage && element("small", "", passage)),
    cell("Controller", controller?.name, controller && element("small", "", sentence(controller.kind, controller.namespace))),
    cell("Services", ...few(distinct(way.backends.map(serviceOf)))),
    cell("Findings", ...[...codes].map(([code, [first]]) => element("span", `tag ${first.severity}`, code))));
  return details ? [row, details] : [row];
}

// fill draws a section's items a page at a time, which keeps the document small however many there are.
function fill(section, container, items, pageSize, draw) {
  const more = section.querySelector(".more");
  let shown = 0;
  more.onclick = () => {
    container.append(...items.slice(shown, (shown += pageSize)).flatMap((item) => draw(item)));
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
  };
  container.replaceChildren();
  more.onclick();
  section.hidden = items.length === 0;
}
