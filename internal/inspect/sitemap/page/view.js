// A view is all that the reader has asked to see. This writes one as a URL's fragment, and reads it back.

// rows says which details were opened or closed by hand, and shown how far "Show more" has gone in each list.
const WHOLE = { query: "", exposure: "", findings: false, picks: [], rows: new Map(), shown: {} };
const LISTS = ["names", "findings"];

const refiltered = (view, filters) => ({ ...view, ...filters, rows: WHOLE.rows, shown: WHOLE.shown });
const filtersOf = (view) => fragmentOf(refiltered(view));
const fragmentOfPick = (pick) => fragmentOf({ ...WHOLE, picks: [pick] });

function fragmentOf({ query, exposure, findings, picks, rows, shown }) {
  const pairs = [
    ["q", query], ["exposure", exposure], ["findings", findings && "1"],
    ...picks.flatMap(({ column, by, first, last, band }) => [[by ? `${column.step}.${by}` : column.step, first], ["to", last !== first && last], ["in", band]]),
    ...[...rows].map(([key, open]) => [open ? "open" : "closed", key]),
    ...LISTS.map((list) => [`show.${list}`, shown[list]]),
  ];
  // A fragment may hold these two as they are, and reads better so.
  return new URLSearchParams(pairs.filter(([, value]) => value)).toString().replaceAll("%2F", "/").replaceAll("%3A", ":");
}

// viewOf passes over what it does not know, which can only show more.
function viewOf(fragment) {
  const pairs = new URLSearchParams(fragment);
  const exposureOf = (value) => (Object.hasOwn(EXPOSURES, value) ? value : "");
  const view = {
    query: pairs.get("q") ?? "", exposure: exposureOf(pairs.get("exposure")), findings: pairs.get("findings") === "1", picks: [], rows: new Map(),
    shown: Object.fromEntries(LISTS.map((list) => [list, Math.max(0, parseInt(pairs.get(`show.${list}`), 10) || 0)])),
  };
  let pick;
  for (const [key, value] of pairs) {
    if (pick && key === "to") pick.last = value;
    else if (pick && key === "in") pick.band = exposureOf(value);
    else if (key === "open" || key === "closed") view.rows.set(value, key === "open");
    else if ((pick = readPick(key, value))) view.picks.push(pick);
  }
  return view;
}

function readPick(key, value) {
  const [step, by = BY_ID] = key.split(".");
  const column = COLUMNS.find((candidate) => candidate.step === step);
  return value && column && (by === BY_ID || Object.hasOwn(column.groupings, by)) && { ...pickOf(column, value), by };
}

function waysIn({ query, exposure, findings, picks }) {
  return searchWays(query).filter((way) => (!exposure || way.exposure === exposure) && (!findings || way.findings.length > 0) && passes(way, picks));
}

// findingsIn adds the findings that are on no way, such as those of Portico itself, unless the view is of certain ways.
function findingsIn({ query, exposure, picks }, ways) {
  const concerned = new Set(ways.flatMap((way) => way.findings));
  return map.findings.filter((finding) => (finding.ways.length ? concerned.has(finding) : !exposure && !picks.length && findingMatches(finding, query)));
}
