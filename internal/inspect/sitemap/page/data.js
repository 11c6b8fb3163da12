// The map's data, with what follows from comparing its ways.

const map = JSON.parse(find("#data").textContent);

// The widest comes first.
const EXPOSURES = {
  public: { title: "Public", meaning: "open towards the internet" },
  unknown: { title: "Unknown", meaning: "may be public; the cluster does not say" },
  internal: { title: "Internal", meaning: "on private addresses only" },
};
const SEVERITIES = ["error", "warning", "note"];

const worstOf = (findings) => SEVERITIES.find((severity) => findings.some((finding) => finding.severity === severity));

// parts splits Kind/namespace/name and Kind/name. A class that is named by annotation may hold a slash itself.
function parts(object) {
  const [kind, ...rest] = object.split("/");
  const namespace = rest.length > 1 && kind !== "IngressClass" ? rest.shift() : "";
  return { kind, namespace, name: rest.join("/") };
}

const nameOf = (way) => (way.name === "*" ? "Any name" : way.name || "No name");
const isNamed = (way) => nameOf(way) === way.name;
const serviceOf = (backend) => backend.service.replace("Service/", "") + (backend.port ? `:${backend.port}` : "");
const sourcesOf = (way) => (way.sourceRanges.length ? `only from ${way.sourceRanges.join(", ")}` : "");
const routersOf = (way) => (way.frontends.length ? `via Router ${distinct(way.frontends.map(({ router }) => router)).join(", ")}` : "");
const placeOf = ({ file, line }) => (file && line ? `${file}:${line}` : file);
const readinessOf = (backend) => (backend.ready === undefined ? "" : `${number(backend.ready)} ready`);

const waysByName = Map.groupBy(map.ways.filter(isNamed), (way) => way.name);

// wildcardsOver ignores that some controllers let a wildcard stand for one label only: better one way too many.
const wildcardsOver = (host) => host.split(".").slice(1).map((_, i, labels) => ["*", ...labels.slice(i)].join("."))
  .filter((name) => name !== host).flatMap((name) => waysByName.get(name) ?? []);

// Ways come widest first, so the first way to a name or a Service is its widest.
const widestTo = new Map(map.ways.toReversed().flatMap((way) => way.backends.map((backend) => [backend.service, way])));
const widerThan = (way, widest) => (widest && widest.exposure !== way.exposure ? widest.exposure : "");
const widerByName = (way) => widerThan(way, waysByName.get(way.name)?.[0]);
const widerByService = (way, backend) => widerThan(way, widestTo.get(backend.service));

map.findings.forEach((finding, position) => Object.assign(finding, { position, ways: [] }));
for (const way of map.ways) {
  for (const holder of [way, ...way.backends]) holder.findings = holder.findings.map((position) => map.findings[position]);
  for (const finding of way.findings) finding.ways.push(way);
}

// A way's key names it in a link. A route has a way on each of its Gateways.
for (const [key, twins] of Map.groupBy(map.ways, (way) => spaced(way.name, way.object))) {
  for (const way of twins) way.key = spaced(key, twins.length > 1 && way.controller);
}
