// Draws a finding, with links to the names that it concerns.

const MOST_HOSTS = 5;

function drawHosts({ ways, code, object }) {
  const hosts = [...Map.groupBy(ways, (way) => pickOfName(way).first).values()].map(([way]) => way);
  const rest = hosts.length - MOST_HOSTS;
  return hosts.length > 0 && element("p", "hosts",
    ...hosts.slice(0, MOST_HOSTS).map((way) => linkToName(way, "", isNamed(way) ? way.name : `${nameOf(way)} (${way.object})`)),
    rest > 0 && link("", { ...WHOLE, query: spaced(code, object) }, () => find(".open"), `and ${number(rest)} more`));
}

function drawFinding(finding, hosts) {
  return element("li", "finding",
    element("div", "", element("span", `tag ${finding.severity}`, finding.code)),
    element("div", "",
      hosts,
      element("small", "", sentence(finding.severity, finding.object, placeOf(finding))),
      element("p", "", finding.cause),
      element("p", "fix", ...finding.fix.split("`").map((piece, i) => (i % 2 ? element("code", "", piece) : piece)))));
}

function drawListedFinding(finding) {
  const drawn = withData(drawFinding(finding, drawHosts(finding)), { id: `finding ${finding.position}` });
  drawn.querySelectorAll("a").forEach((host, i) => withData(host, { id: `${drawn.dataset.id} ${i}` }));
  return Object.assign(drawn, { tabIndex: -1 });
}
