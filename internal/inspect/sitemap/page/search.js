// Finds the ways and the findings that a search asks for.

const wordsOf = (query) => query.toLowerCase().split(/\s+/).filter(Boolean);
const lowered = (texts) => texts.flat(3).filter(Boolean).join("\n").toLowerCase();

const portsOf = (way) => [
  ...[...way.ports, ...(way.hostPorts ?? [])].map((port) => port.split("/")[0]),
  ...way.frontends.flatMap(({ binds }) => binds ?? []).map((bind) => bind.split(":").at(-1)),
  ...way.backends.map((backend) => backend.port),
];

const textOf = (way) => (way.searchText ??= lowered([
  nameOf(way), isNamed(way) ? `${way.name}.` : "", way.exposure, way.object, way.loadBalancers, way.controller, way.addresses, way.sourceRanges,
  way.ports, way.hostPorts, portsOf(way).map((port) => `port :${port}`), routersOf(way), way.frontends.map((frontend) => [frontend.name, frontend.binds]),
  way.dns.map((entry) => [entry.target, entry.state, entry.records]),
  way.certificates.map((certificate) => certificate.secret), way.inferred && "inferred",
  way.backends.map((backend) => [`${backend.service}:${backend.port}`, backend.path]),
  way.findings.map((finding) => [finding.code, finding.severity, finding.object, finding.file]),
]));

// targetOf reads a word as a URL, whose scheme may be left out. The browser turns an international name into its ASCII form.
function targetOf(word) {
  const [authority] = word.replace(/^[a-z][a-z\d+.-]*:\/\//, "").split(/[/?#]/);
  if (!URL.canParse(`http://${authority}`)) return {};
  return { host: new URL(`http://${authority}`).hostname.replace(/^\[|[\].]$/g, ""), port: authority.match(/:(\d+)$/)?.[1] };
}

// waysTo lets a port choose among a host's ways, but never hide them all: a port forward may change it.
function waysTo({ host, port }) {
  if (!host) return [];
  const ways = [...map.ways.filter((way) => way.name === host || way.addresses.includes(host)), ...wildcardsOver(host)];
  const onPort = port ? ways.filter((way) => portsOf(way).includes(port)) : [];
  return onPort.length ? onPort : ways;
}

// waysWith gives a host name that nothing else has to the rules that take any name.
function waysWith(word) {
  const target = targetOf(word);
  const found = [...map.ways.filter((way) => textOf(way).includes(word)), ...waysTo(target)];
  const isHostName = /\.[a-z][^.:]*$/.test(target.host ?? "");
  return new Set(found.length === 0 && isHostName ? map.ways.filter((way) => way.name === "*") : found);
}

function searchWays(query) {
  const matches = distinct(wordsOf(query)).map(waysWith);
  return map.ways.filter((way) => matches.every((ways) => ways.has(way)));
}

function findingMatches(finding, query) {
  const text = lowered([finding.code, finding.severity, finding.object, finding.file, finding.cause]);
  return wordsOf(query).every((word) => text.includes(word));
}
