// @ts-check
"use strict";

/**
 * @typedef {{inbound: boolean, pods: string, peer: string, link: string | null, local: boolean, ports: string,
 *   line: string, policy: string}} Flow
 * @typedef {{hook: boolean, wave: number, objects: string[]}} Wave
 * @typedef {{name: string, description: string | null, cluster: string, namespace: string, level: string,
 *   reason: string | null, marks: string[], quota: string[], roles: [string, string[]][], waves: Wave[], flows: Flow[],
 *   apps: {name: string, source: string, autosync: boolean, waves: Wave[]}[]}} Environment
 * @typedef {{name: string, state: string, keys: string[], recipients: string[]}} Secret
 * @typedef {{name: string, kubernetes: string, distribution: string, server: string, addons: string[][]}} Cluster
 * @typedef {{zone: {name: string, description: string | null, repo: string, branch: string, clusters: Cluster[]},
 *   environments: Environment[], secrets: Secret[]}} Zone
 * @typedef {Node | string} Child
 */

/** Longer lists are cut, and the search narrows them. */
const SHOWN = 200;
const SVG_TAGS = new Set(["svg", "g", "rect", "text", "path", "marker", "title"]);

const byId = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const zones = /** @type {Zone[]} */ (JSON.parse(byId("data").textContent ?? "[]"));
/** @type {WeakMap<object, string>} */
const searchable = new WeakMap();

/**
 * Children that are strings become text nodes, so nothing from the spec is ever read as markup.
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function make(tag, attributes = {}, ...children) {
  const isDrawn = SVG_TAGS.has(tag) || tag === "svg-link";
  const element = isDrawn
    ? document.createElementNS("http://www.w3.org/2000/svg", tag === "svg-link" ? "a" : tag)
    : document.createElement(tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, String(value)));
  element.append(...children);
  return element;
}

const faint = (/** @type {string} */ text) => make("span", { class: "faint" }, text);
const tag = (/** @type {string} */ text, mood = "") => make("span", { class: `tag ${mood}` }, text);
const level = (/** @type {string} */ name) => (name ? tag(name, name === "restricted" ? "good" : "bad") : "");
const address = (/** @type {Zone} */ zone, page = "") => `#${zone.zone.name}/${page}`;

/** @param {unknown} value @returns {string} */
function words(value) {
  return typeof value === "object" && value ? Object.values(value).map(words).join(" ") : typeof value === "string" ? value : "";
}

/** @template {object} T @param {T[]} items */
function matching(items) {
  const terms = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  return items.filter((item) =>
    terms.every((term) => {
      if (!searchable.has(item)) searchable.set(item, words(item).toLowerCase());
      return searchable.get(item)?.includes(term);
    }),
  );
}

const rest = (/** @type {unknown[]} */ items) =>
  make("p", { class: "faint" }, items.length > SHOWN ? `${items.length - SHOWN} more: search to narrow the list` : items.length ? "" : "None");

/** @template T @param {string[]} headings @param {T[]} items @param {(item: T) => Child[]} cells */
function table(headings, items, cells) {
  const row = (/** @type {string} */ kind, /** @type {Child[]} */ row) => make("tr", {}, ...row.map((it) => make(kind, {}, it)));
  const rows = items.slice(0, SHOWN).map((item) => row("td", cells(item)));
  return make("div", {}, items.length ? make("table", {}, row("th", headings), ...rows) : "", rest(items));
}

const secrets = (/** @type {Secret[]} */ items) =>
  table(["Secret", "State", "Keys", "Who can open it"], items, (it) => [
    it.name,
    tag(it.state, it.state === "sealed" ? "good" : "bad"),
    it.keys.join(", "),
    faint(it.recipients.join("\n")),
  ]);

/** @param {Zone} zone */
function overview(zone) {
  const { name, description, repo, branch, clusters } = zone.zone;
  const weaker = zone.environments.filter((it) => it.level !== "restricted").length;
  return [
    make("h1", {}, `Zone ${name}`),
    make("p", { class: "faint" }, `${description ? `${description}. ` : ""}Argo CD watches ${branch} of ${repo}`),
    make("p", {}, tag(`${zone.environments.length} environments`), tag(`${zone.secrets.length} secrets`),
      tag(`${weaker} below restricted`, weaker ? "bad" : "good")),
    make("h2", {}, "Clusters and add-ons"),
    ...clusters.flatMap((it) => [
      make("h3", {}, `${it.name} `, faint(`Kubernetes ${it.kubernetes}, ${it.distribution}, ${it.server}`)),
      table(["Add-on", "Version", "Namespace", "Pod Security", "Why this version"], it.addons, (cells) =>
        cells.map((cell, column) => (column === 3 ? level(cell) : cell))),
    ]),
    make("h2", {}, "Environments"),
    table(["Environment", "Cluster", "Namespace", "Pod Security", "Quota", "Apps"], matching(zone.environments), (it) => [
      make("a", { href: address(zone, it.name) }, it.name),
      it.cluster,
      it.namespace,
      level(it.level),
      it.quota.join(", ") || tag("no quota", "bad"),
      it.apps.map((app) => app.name).join(", "),
    ]),
    make("h2", {}, "Secrets"),
    secrets(matching(zone.secrets)),
  ];
}

/**
 * Who may come in on the left, the environment's pods in the middle, where they may go on the right.
 * @param {Zone} zone @param {Environment} environment
 */
function graph(zone, environment) {
  const [WIDTH, BOX, ROW, TOP, LABEL] = [1120, 170, 44, 50, 215];
  const outbound = environment.flows.filter((it) => !it.inbound);
  // A connection inside the namespace is allowed at both ends, and drawn once.
  const isDrawn = (/** @type {Flow} */ flow) =>
    flow.local && outbound.some((it) => it.pods === flow.peer && it.peer === flow.pods && it.ports === flow.ports);
  const inbound = environment.flows.filter((it) => it.inbound && !isDrawn(it));
  const own = [...new Set([...outbound, ...inbound].map((it) => it.pods))];
  const rows = Math.max(inbound.length, outbound.length, own.length);
  const y = (/** @type {number} */ index, /** @type {number} */ count) => TOP + ((index + 0.5) * rows * ROW) / count - ROW / 2;
  const cut = (/** @type {string} */ text, /** @type {number} */ length) => (text.length > length ? `…${text.slice(1 - length)}` : text);
  // A label's prefix is left to the tooltip, and a long name takes two lines.
  const box = (/** @type {string} */ name, /** @type {number} */ x, /** @type {number} */ middle, kind = "") => {
    const short = name.replace(/^pods /, "").replace(/[a-z0-9.-]+\/(?=[\w.-]+=)/g, "");
    const lines = short.length <= 24 ? [short] : short.split(short.includes(" in ") ? / (?=in )/ : /(?<==)/, 2);
    return make("g", { class: kind }, make("title", {}, name), make("rect", { x, y: middle - 17, width: BOX, height: 34, rx: 7 }),
      ...lines.map((line, at) => make("text", { x: x + BOX / 2, y: middle + 14 * at - 7 * (lines.length - 1) }, cut(line, 24))));
  };
  const centre = (WIDTH - BOX) / 2;
  const edges = [inbound, outbound].flatMap((flows) =>
    flows.sort((a, b) => own.indexOf(a.pods) - own.indexOf(b.pods)).map((flow, index) => {
      const [outer, inner] = [y(index, flows.length), y(own.indexOf(flow.pods), own.length)];
      const x = (/** @type {number} */ fromEdge) => (flow.inbound ? fromEdge : WIDTH - fromEdge);
      const [far, bend, near] = [x(BOX + 2), x(BOX + LABEL), x(centre - 1)];
      const half = (bend + near) / 2;
      const d = flow.inbound
        ? `M${far} ${outer}H${bend}C${half} ${outer} ${half} ${inner} ${near} ${inner}`
        : `M${near} ${inner}C${half} ${inner} ${half} ${outer} ${bend} ${outer}H${far}`;
      const peer = box(flow.peer, flow.inbound ? 1 : WIDTH - BOX - 1, outer, flow.local ? "own" : "");
      return make("g", { class: "edge" }, make("title", {}, `${flow.ports}, by ${flow.policy} (${flow.line})`),
        make("path", { d, "marker-end": "url(#arrow)" }),
        make("text", { x: (far + bend) / 2, y: outer - 9 }, cut(flow.ports, 32)),
        make("text", { x: (far + bend) / 2, y: outer + 10, class: "faint" }, cut(flow.line, 38)),
        flow.link ? make("svg-link", { href: address(zone, flow.link) }, peer) : peer);
    }));
  return make("svg", { viewBox: `0 0 ${WIDTH} ${TOP + rows * ROW}`, role: "img", "aria-label": "Allowed connections" },
    make("marker", { id: "arrow", markerWidth: 8, markerHeight: 8, refX: 7, refY: 4, orient: "auto", markerUnits: "userSpaceOnUse" },
      make("path", { d: "M0 1L7 4L0 7Z" })),
    make("rect", { class: "namespace", x: centre - 22, y: 2, width: BOX + 44, height: TOP + rows * ROW - 14, rx: 12 }),
    make("text", { x: WIDTH / 2, y: 17, class: "faint" }, cut(environment.namespace, 38)),
    ...edges, ...own.map((name, index) => box(name, centre, y(index, own.length), "own")));
}

const waves = (/** @type {Wave[]} */ list) =>
  make("div", { class: "waves" }, ...list.map((it) =>
    make("div", { class: it.hook ? "wave hook" : "wave" }, make("b", {}, `${it.hook ? "PreSync hook" : "wave"} ${it.wave}`), it.objects.join("\n"))));

/** @param {Zone} zone @param {Environment} it */
function environmentPage(zone, it) {
  return [
    make("h1", {}, it.name),
    make("p", { class: "faint" }, `${it.description ? `${it.description}. ` : ""}Namespace ${it.namespace} on ${it.cluster}`),
    make("p", {}, level(it.level), ...[...it.marks, ...it.quota].map((text) => tag(text)),
      ...it.roles.map(([role, groups]) => tag(`${role}: ${(groups ?? []).join(", ")}`))),
    it.reason ? make("p", { class: "bad" }, `Why not restricted: ${it.reason}`) : "",
    make("h2", {}, "Who may talk to whom; all else is denied"),
    graph(zone, it),
    make("h2", {}, "Sync order"),
    make("h3", {}, "First the namespace"),
    waves(it.waves),
    ...it.apps.flatMap((app) => [
      make("h3", {}, `Then ${app.name} `, faint(`${app.source}${app.autosync ? "" : ", synced by hand"}`)),
      waves([...app.waves.filter((wave) => wave.hook), { hook: false, wave: 0, objects: ["the app's own manifests"] }]),
    ]),
    make("h2", {}, "Secrets"),
    secrets(zone.secrets.filter((secret) => secret.name.startsWith(`${it.name}/`))),
  ];
}

function draw() {
  const [name, ...path] = location.hash.slice(1).split("/");
  const zone = zones.find((it) => it.zone.name === name) ?? zones[0];
  const environment = zone.environments.find((it) => it.name === path.join("/"));
  const link = (/** @type {string} */ href, /** @type {Child[]} */ ...children) =>
    make("a", { href, ...(href === address(zone, environment?.name) ? { "aria-current": "page" } : {}) }, ...children);
  byId("list").replaceChildren(...zones.flatMap((each) => {
    const found = matching(each.environments);
    const links = found.slice(0, SHOWN).map((it) =>
      link(address(each, it.name), it.name, it.level === "restricted" ? faint(it.cluster) : level(it.level)));
    return [make("h2", {}, each.zone.name), link(address(each), "Overview"), ...links, rest(found)];
  }));
  byId("view").replaceChildren(...(environment ? environmentPage(zone, environment) : overview(zone)));
  document.title = `${environment?.name ?? zone.zone.name}: zonegen report`;
}

byId("search").value = new URLSearchParams(location.search).get("search") ?? "";
byId("search").addEventListener("input", draw);
addEventListener("hashchange", () => {
  draw();
  byId("view").scrollTo(0, 0);
});
draw();
