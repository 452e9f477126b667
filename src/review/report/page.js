// Shows the report's data: a list of environments, and beside it one zone's overview or one
// environment. The address says which, as `#zone` or `#zone/project/environment`.
//
// Everything is built by `html` and `svg`, which never read users' text as markup.

// @ts-check
"use strict";

// The data, as the Rust structs beside this file write it.

/**
 * @typedef {object} ZoneData
 * @property {Zone} zone
 * @property {Environment[]} environments
 * @property {Secret[]} secrets
 *
 * @typedef {object} Zone
 * @property {string} name
 * @property {string | null} description
 * @property {string} repo
 * @property {string} branch
 * @property {Cluster[]} clusters
 *
 * @typedef {object} Cluster
 * @property {string} name
 * @property {string} kubernetes
 * @property {string} distribution
 * @property {string} server
 * @property {Addon[]} addons
 * @property {string | null} paused
 * @property {string[]} freezes
 *
 * @typedef {[name: string, version: string, namespace: string, level: string, why: string]} Addon
 *   `level` is the Pod Security level of its namespace, and is empty for Argo CD.
 *
 * @typedef {object} Environment
 * @property {string} name
 * @property {string | null} description
 * @property {string} cluster
 * @property {string} namespace
 * @property {string} level
 * @property {string | null} reason
 * @property {string[]} states
 * @property {string | null} paused
 * @property {string[]} freezes
 * @property {string[]} marks
 * @property {string[]} quota
 * @property {Role[]} roles
 * @property {Wave[]} waves
 * @property {App[]} apps
 * @property {Edge[]} flows
 *
 * @typedef {object} Edge
 * @property {boolean} inbound
 * @property {string} pods
 * @property {string} peer
 * @property {string | null} link
 * @property {boolean} local
 * @property {string} ports
 * @property {string} line
 * @property {string} policy
 *
 * @typedef {[name: string, groups: string[]]} Role
 * @typedef {{name: string, source: string, autosync: boolean, waves: Wave[]}} App
 * @typedef {{hook: boolean, wave: number, objects: string[]}} Wave
 * @typedef {{name: string, state: string, keys: string[], recipients: string[]}} Secret
 */

/**
 * @typedef {Node | string} Child
 * @typedef {Record<string, string | number>} Attributes
 * @typedef {{x: number, y: number}} Point
 */

/** Longer lists are cut, and the search narrows them. */
const MOST_SHOWN = 200;

/** The measures of the graph of connections, in its own pixels. */
const GRAPH = {
  width: 1120,
  top: 50,
  rowHeight: 44,
  boxWidth: 170,
  boxHeight: 34,
  lineHeight: 14,
  /** The straight stretch of an arrow, which has its ports above and its cause below. */
  labelWidth: 215,
};

/** Where the boxes of the environment's own pods start. */
const OWN_COLUMN = (GRAPH.width - GRAPH.boxWidth) / 2;

/** How many characters fit in each place of the graph. */
const ROOM = { box: 24, ports: 32, smallPrint: 38 };

const searchBox = /** @type {HTMLInputElement} */ (document.getElementById("search"));
const sidebar = /** @type {HTMLElement} */ (document.getElementById("list"));
const view = /** @type {HTMLElement} */ (document.getElementById("view"));

/** @type {ZoneData[]} */
const zones = JSON.parse(document.getElementById("data")?.textContent ?? "[]");

/** @type {WeakMap<object, string>} */
const searchTexts = new WeakMap();

searchBox.value = new URLSearchParams(location.search).get("search") ?? "";
searchBox.addEventListener("input", show);
addEventListener("hashchange", () => {
  show();
  view.scrollTo(0, 0);
});
show();

// The pages

/** Fills the window with what the address and the search ask for. */
function show() {
  const [zoneName, ...path] = location.hash.slice(1).split("/");
  const data = zones.find(({ zone }) => zone.name === zoneName) ?? zones[0];
  const environment = data.environments.find(({ name }) => name === path.join("/"));

  const current = address(data, environment?.name);
  sidebar.replaceChildren(...zones.flatMap((listed) => zoneLinks(listed, current)));
  view.replaceChildren(...(environment ? environmentPage(data, environment) : overview(data)));
  document.title = `${environment?.name ?? data.zone.name}: zonegen report`;
}

/**
 * The address of one of a zone's environments, or else of its overview.
 * @param {ZoneData} data
 */
function address(data, environmentName = "") {
  return `#${data.zone.name}/${environmentName}`;
}

/**
 * @param {ZoneData} data
 * @param {string} current The address that is being shown.
 */
function zoneLinks(data, current) {
  const found = matchingSearch(data.environments);
  const links = found.slice(0, MOST_SHOWN).map((environment) => {
    const { name, level, cluster } = environment;
    const usual = level === "restricted" ? faint(cluster) : levelTag(level);
    const remark = stateTags(environment)[0] ?? usual;
    return sidebarLink(address(data, name), current, name, remark);
  });

  return [
    html("h2", {}, data.zone.name),
    sidebarLink(address(data), current, "Overview"),
    ...links,
    listFooter(found),
  ];
}

/**
 * @param {string} href
 * @param {string} current
 * @param {Child[]} children
 */
function sidebarLink(href, current, ...children) {
  const link = html("a", { href }, ...children);
  if (href === current) {
    link.setAttribute("aria-current", "page");
  }
  return link;
}

/** @param {ZoneData} data */
function overview(data) {
  const { zone, environments, secrets } = data;
  const weaker = environments.filter(({ level }) => level !== "restricted").length;
  const totals = [
    tag(`${environments.length} environments`),
    tag(`${secrets.length} secrets`),
    tag(`${weaker} below restricted`, weaker > 0 ? "bad" : "good"),
  ];

  return [
    html("h1", {}, `Zone ${zone.name}`),
    subtitle(zone.description, `Argo CD watches ${zone.branch} of ${zone.repo}`),
    html("p", {}, ...totals),
    html("h2", {}, "Clusters and add-ons"),
    ...zone.clusters.flatMap(clusterSection),
    html("h2", {}, "Environments"),
    environmentTable(data),
    html("h2", {}, "Secrets"),
    secretTable(matchingSearch(secrets)),
  ];
}

/** @param {Cluster} cluster */
function clusterSection(cluster) {
  const details = `Kubernetes ${cluster.kubernetes}, ${cluster.distribution}, ${cluster.server}`;
  const headings = ["Add-on", "Version", "Namespace", "Pod Security", "Why this version"];
  const addons = table(headings, cluster.addons, ([name, version, namespace, level, why]) => [
    name,
    version,
    namespace,
    level ? levelTag(level) : "",
    why,
  ]);
  return [html("h3", {}, `${cluster.name} `, faint(details)), ...holdLines(cluster), addons];
}

/** @param {ZoneData} data */
function environmentTable(data) {
  const headings = ["Environment", "Cluster", "Namespace", "Pod Security", "Quota", "Apps"];
  return table(headings, matchingSearch(data.environments), (environment) => [
    html(
      "span",
      {},
      html("a", { href: address(data, environment.name) }, environment.name),
      " ",
      ...stateTags(environment),
    ),
    environment.cluster,
    environment.namespace,
    levelTag(environment.level),
    environment.quota.length > 0 ? environment.quota.join(", ") : tag("no quota", "bad"),
    environment.apps.map((app) => app.name).join(", "),
  ]);
}

/** @param {Secret[]} secrets */
function secretTable(secrets) {
  return table(["Secret", "State", "Keys", "Who can open it"], secrets, (secret) => [
    secret.name,
    tag(secret.state, secret.state === "sealed" ? "good" : "bad"),
    secret.keys.join(", "),
    faint(secret.recipients.join("\n")),
  ]);
}

/**
 * @param {ZoneData} data
 * @param {Environment} environment
 */
function environmentPage(data, environment) {
  const { name, description, namespace, cluster, reason } = environment;
  const tags = [
    ...stateTags(environment),
    levelTag(environment.level),
    ...environment.marks.map((mark) => tag(mark)),
    ...environment.quota.map((amount) => tag(amount)),
    ...environment.roles.map(([name, groups]) => tag(`${name}: ${groups.join(", ")}`)),
  ];

  return [
    html("h1", {}, name),
    subtitle(description, `Namespace ${namespace} on ${cluster}`),
    html("p", {}, ...tags),
    reason ? html("p", { class: "bad" }, `Why not restricted: ${reason}`) : "",
    ...holdLines(environment),
    ...networkSection(data, environment),
    html("h2", {}, "Sync order"),
    html("h3", {}, "First the namespace"),
    waveRow(environment.waves),
    ...environment.apps.flatMap(appSection),
    html("h2", {}, "Secrets"),
    secretTable(data.secrets.filter((secret) => secret.name.startsWith(`${name}/`))),
  ];
}

/** @param {Environment} environment */
function stateTags(environment) {
  return environment.states.map((state) => tag(state, state === "freezes" ? "" : "bad"));
}

/** @param {Environment | Cluster} held */
function holdLines({ paused, freezes }) {
  return [
    paused ? html("p", { class: "bad" }, `Paused: ${paused}`) : "",
    ...freezes.map((window) => html("p", { class: "faint" }, `Frozen ${window}`)),
  ];
}

/**
 * @param {ZoneData} data
 * @param {Environment} environment
 */
function networkSection(data, environment) {
  if (environment.states.includes("observed")) {
    const open = "Only observed: zonegen denies no connection, and sets no quota.";
    return [html("h2", {}, "Who may talk to whom"), html("p", { class: "bad" }, open)];
  }
  return [html("h2", {}, "Who may talk to whom; all else is denied"), graph(data, environment)];
}

/** @param {App} app */
function appSection(app) {
  const source = app.autosync ? app.source : `${app.source}, synced by hand`;
  const hooks = app.waves.filter((wave) => wave.hook);
  const ownManifests = { hook: false, wave: 0, objects: ["the app's own manifests"] };
  return [html("h3", {}, `Then ${app.name} `, faint(source)), waveRow([...hooks, ownManifests])];
}

/** @param {Wave[]} waves */
function waveRow(waves) {
  const cards = waves.map(({ hook, wave, objects }) => {
    const title = html("b", {}, hook ? `PreSync hook ${wave}` : `wave ${wave}`);
    return html("div", { class: hook ? "wave hook" : "wave" }, title, objects.join("\n"));
  });
  return html("div", { class: "waves" }, ...cards);
}

// The graph of connections

/**
 * Who may come in on the left, the environment's pods in the middle, where they may go on the
 * right.
 * @param {ZoneData} data
 * @param {Environment} environment
 */
function graph(data, environment) {
  const outbound = environment.flows.filter((edge) => !edge.inbound);
  const inbound = environment.flows.filter((edge) => edge.inbound && !repeats(edge, outbound));
  const ownPods = [...new Set([...outbound, ...inbound].map((edge) => edge.pods))];
  const rows = Math.max(inbound.length, outbound.length, ownPods.length);
  const height = GRAPH.top + rows * GRAPH.rowHeight;

  const arrows = [];
  for (const side of [inbound, outbound]) {
    // In the order of the pods, so that arrows do not cross.
    side.sort((a, b) => ownPods.indexOf(a.pods) - ownPods.indexOf(b.pods));
    for (const edge of side) {
      const peerY = middleOf(edge, side, rows);
      const podsY = middleOf(edge.pods, ownPods, rows);
      arrows.push(connection(data, edge, peerY, podsY));
    }
  }
  const ownBoxes = ownPods.map((pods) =>
    box(pods, { x: OWN_COLUMN, y: middleOf(pods, ownPods, rows) }, "own"),
  );

  return svg(
    "svg",
    { viewBox: `0 0 ${GRAPH.width} ${height}`, role: "img", "aria-label": "Allowed connections" },
    arrowhead(),
    ...namespaceFrame(environment.namespace, height),
    ...arrows,
    ...ownBoxes,
  );
}

/**
 * A connection inside the namespace is allowed at both of its ends, and drawn once.
 * @param {Edge} edge
 * @param {Edge[]} outbound
 */
function repeats(edge, outbound) {
  if (!edge.local) {
    return false;
  }
  return outbound.some(
    (other) => other.pods === edge.peer && other.peer === edge.pods && other.ports === edge.ports,
  );
}

/**
 * The height at which a member of a column stands, if the column is spread evenly over `rows`.
 * @template T
 * @param {T} member
 * @param {T[]} column
 * @param {number} rows
 */
function middleOf(member, column, rows) {
  const offset = ((column.indexOf(member) + 0.5) * rows * GRAPH.rowHeight) / column.length;
  return GRAPH.top + offset - GRAPH.rowHeight / 2;
}

/**
 * A peer's box, and the labelled arrow between it and the environment's pods. The arrow runs
 * straight from the peer to a bend, and curves from there.
 * @param {ZoneData} data
 * @param {Edge} edge
 * @param {number} peerY
 * @param {number} podsY
 */
function connection(data, edge, peerY, podsY) {
  const peerX = fromPeersSide(edge, GRAPH.boxWidth + 2);
  const bendX = fromPeersSide(edge, GRAPH.boxWidth + GRAPH.labelWidth);
  const podsX = fromPeersSide(edge, OWN_COLUMN - 1);
  const curveX = (bendX + podsX) / 2;
  const labelX = (peerX + bendX) / 2;
  const path = edge.inbound
    ? `M${peerX} ${peerY}H${bendX}C${curveX} ${peerY} ${curveX} ${podsY} ${podsX} ${podsY}`
    : `M${podsX} ${podsY}C${curveX} ${podsY} ${curveX} ${peerY} ${bendX} ${peerY}H${peerX}`;

  const boxX = edge.inbound ? 1 : GRAPH.width - GRAPH.boxWidth - 1;
  const peer = box(edge.peer, { x: boxX, y: peerY }, edge.local ? "own" : "");
  return svg(
    "g",
    { class: "edge" },
    svg("title", {}, `${edge.ports}, by ${edge.policy} (${edge.line})`),
    svg("path", { d: path, "marker-end": "url(#arrow)" }),
    svg("text", { x: labelX, y: peerY - 9 }, keepEnd(edge.ports, ROOM.ports)),
    smallPrint(edge.line, { x: labelX, y: peerY + 10 }),
    edge.link ? svg("a", { href: address(data, edge.link) }, peer) : peer,
  );
}

/**
 * The x at some distance from the side of the graph that the edge's peer is on.
 * @param {Edge} edge
 * @param {number} distance
 */
function fromPeersSide(edge, distance) {
  return edge.inbound ? distance : GRAPH.width - distance;
}

/**
 * @param {string} name
 * @param {Point} place The middle of the box's left side.
 * @param {string} className
 */
function box(name, { x, y }, className) {
  const { boxWidth: width, boxHeight: height, lineHeight } = GRAPH;
  const lines = boxLines(name);
  const firstLineY = y - (lineHeight * (lines.length - 1)) / 2;
  const texts = lines.map((line, row) =>
    svg("text", { x: x + width / 2, y: firstLineY + lineHeight * row }, keepEnd(line, ROOM.box)),
  );

  const frame = svg("rect", { x, y: y - height / 2, width, height, rx: 7 });
  return svg("g", { class: className }, svg("title", {}, name), frame, ...texts);
}

/**
 * A name as its box shows it. The prefixes of labels are left to the tooltip, and a long name is
 * broken before its "in" or after its first "=".
 * @param {string} name
 */
function boxLines(name) {
  const labelPrefixes = /[a-z0-9.-]+\/(?=[\w.-]+=)/g;
  const short = name.replace(/^pods /, "").replace(labelPrefixes, "");
  if (short.length <= ROOM.box) {
    return [short];
  }

  const breakAt = short.includes(" in ") ? / (?=in )/ : /(?<==)/;
  return short.split(breakAt, 2);
}

/**
 * The dashed line around the environment's own pods, and the name at its top.
 * @param {string} namespace
 * @param {number} graphHeight
 */
function namespaceFrame(namespace, graphHeight) {
  const margin = 22;
  const frame = svg("rect", {
    class: "namespace",
    x: OWN_COLUMN - margin,
    y: 2,
    width: GRAPH.boxWidth + 2 * margin,
    height: graphHeight - 14,
    rx: 12,
  });
  return [frame, smallPrint(namespace, { x: GRAPH.width / 2, y: 17 })];
}

function arrowhead() {
  const attributes = {
    id: "arrow",
    markerWidth: 8,
    markerHeight: 8,
    refX: 7,
    refY: 4,
    orient: "auto",
    markerUnits: "userSpaceOnUse",
  };
  return svg("marker", attributes, svg("path", { d: "M0 1L7 4L0 7Z" }));
}

/**
 * @param {string} text
 * @param {Point} middle
 */
function smallPrint(text, { x, y }) {
  return svg("text", { x, y, class: "faint" }, keepEnd(text, ROOM.smallPrint));
}

/**
 * Cuts a text at its start, since the end of a path or a label tells most.
 * @param {string} text
 * @param {number} length
 */
function keepEnd(text, length) {
  return text.length > length ? `…${text.slice(1 - length)}` : text;
}

// The search

/**
 * The records that have every word of the search somewhere in them.
 * @template {object} T
 * @param {T[]} records
 */
function matchingSearch(records) {
  const words = searchBox.value.toLowerCase().split(/\s+/).filter(Boolean);
  return records.filter((record) => words.every((word) => searchText(record).includes(word)));
}

/**
 * Worked out once for each record, since the search runs at every keystroke.
 * @param {object} record
 */
function searchText(record) {
  let text = searchTexts.get(record);
  if (text === undefined) {
    text = allStrings(record).toLowerCase();
    searchTexts.set(record, text);
  }
  return text;
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function allStrings(value) {
  if (typeof value === "string") {
    return value;
  }
  if (typeof value === "object" && value !== null) {
    return Object.values(value).map(allStrings).join(" ");
  }
  return "";
}

// Elements

/**
 * @template T
 * @param {string[]} headings
 * @param {T[]} records
 * @param {(record: T) => Child[]} cellsOf
 */
function table(headings, records, cellsOf) {
  if (records.length === 0) {
    return html("div", {}, listFooter(records));
  }

  const rows = records.slice(0, MOST_SHOWN).map((record) => tableRow("td", cellsOf(record)));
  const shown = html("table", {}, tableRow("th", headings), ...rows);
  return html("div", {}, shown, listFooter(records));
}

/**
 * @param {"th" | "td"} cellName
 * @param {Child[]} cells
 */
function tableRow(cellName, cells) {
  return html("tr", {}, ...cells.map((cell) => html(cellName, {}, cell)));
}

/**
 * Says that a list is empty, or was cut.
 * @param {unknown[]} records
 */
function listFooter(records) {
  let remark = "";
  if (records.length === 0) {
    remark = "None";
  } else if (records.length > MOST_SHOWN) {
    remark = `${records.length - MOST_SHOWN} more: search to narrow the list`;
  }
  return html("p", { class: "faint" }, remark);
}

/**
 * @param {string | null} description
 * @param {string} facts
 */
function subtitle(description, facts) {
  return html("p", { class: "faint" }, description ? `${description}. ${facts}` : facts);
}

/** @param {string} level A Pod Security level. */
function levelTag(level) {
  return tag(level, level === "restricted" ? "good" : "bad");
}

/**
 * @param {string} text
 * @param {"good" | "bad" | ""} colour
 */
function tag(text, colour = "") {
  return html("span", { class: `tag ${colour}` }, text);
}

/** @param {string} text */
function faint(text) {
  return html("span", { class: "faint" }, text);
}

/**
 * @param {string} name
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function html(name, attributes, ...children) {
  return fill(document.createElement(name), attributes, children);
}

/**
 * @param {string} name
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function svg(name, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
}

/**
 * Children that are strings become text nodes, so nothing from the spec is ever read as markup.
 * @param {Element} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
  element.append(...children);
  return element;
}
