// The counts at the top of a zone's overview, and the list that each of them opens.

/**
 * @typedef {object} List
 * @property {string} id Its name in an address.
 * @property {string} label What its count says.
 * @property {Colour} colour
 * @property {() => Child[]} content
 *
 * @typedef {object} Filter The environments, and the clusters, that have a reason to be listed.
 * @property {string} id
 * @property {string} label What follows its count.
 * @property {(environment: Environment) => string[]} reasons
 * @property {(cluster: Cluster) => string[]} [reasonsOfCluster]
 * @property {(environment: Environment) => Child} [answer]
 * @property {(data: ZoneData) => Child[]} [caveats]
 * @property {boolean} [isHarmless]
 */

/** @type {Filter[]} */
const FILTERS = [
  {
    id: "internet",
    label: "may reach the internet",
    reasons: (environment) => internetOf(environment).reasons,
    answer: (environment) => internetTag(environment),
    caveats: (data) => [
      remark(
        "Direct connections to a public address or a host's name. Add-ons are not listed: " +
          "zonegen does not limit their traffic.",
      ),
      unseenPolicies(data, data.environments),
    ],
  },
  {
    id: "unread",
    label: "with unread policies",
    reasons: ({ network }) => unreadLines(network),
  },
  {
    id: "below-restricted",
    label: "below restricted",
    reasons: ({ level, reason }) =>
      level === "restricted" ? [] : [reason ?? "no reason is given"],
    reasonsOfCluster: addonsBelowRestricted,
    answer: ({ level }) => levelTag(level),
  },
  {
    id: "no-quota",
    label: "with no quota",
    reasons: ({ quota }) => (quota.length === 0 ? ["it has no ResourceQuota"] : []),
  },
  {
    id: "observed",
    label: "observed",
    reasons: ({ observed }) =>
      observed ? ["nothing is enforced, and its apps are synced by hand"] : [],
  },
  { id: "paused", label: "paused", reasons: pauseOf, reasonsOfCluster: pauseOf },
  {
    id: "freezes",
    label: "with freezes",
    reasons: freezesOf,
    reasonsOfCluster: freezesOf,
    isHarmless: true,
  },
];

/** @param {Cluster} cluster */
function addonsBelowRestricted({ addons }) {
  const below = addons.filter(({ level }) => level !== null && level !== "restricted");
  return below.map(({ name, level }) => `${name} is ${level}`);
}

/** @param {Holds} held */
function pauseOf({ paused }) {
  return paused === null ? [] : [paused];
}

/** @param {Holds} held */
function freezesOf({ freezes }) {
  return freezes.map((window) => `frozen ${window}`);
}

/**
 * @param {ZoneData} data
 * @returns {List[]}
 */
function listsOf(data) {
  const { environments, secrets, waivers, findings } = data;
  const images = new Set(imageUses(data).map((use) => use.image));
  const lists = [
    countedList("environment", environments.length, () => [environmentTable(data)]),
    ...FILTERS.map((filter) => filteredList(data, filter)),
    countedList("waiver", waivers.length, () => [waiverTable(data, waivers)]),
    countedList("secret", secrets.length, () => [secretTable(data, secrets)]),
    countedList("image", images.size, () => [imageTable(data, imageUses(data)), imageCaveat(data)]),
  ];
  if (findings !== null) {
    const list = countedList("finding", findings.length, () => [findingTable(data, findings)]);
    lists.push({ ...list, colour: findings.length > 0 ? "bad" : "good" });
  }
  return lists;
}

/**
 * @param {string} noun
 * @param {number} number
 * @param {() => Child[]} content
 * @returns {List}
 */
function countedList(noun, number, content) {
  const label = count(number, noun);
  return { id: `${noun}s`, label, colour: "", content };
}

/**
 * @param {ZoneData} data
 * @param {Filter} filter
 * @returns {List}
 */
function filteredList(data, filter) {
  const environments = data.environments.filter(
    (environment) => filter.reasons(environment).length > 0,
  );
  const clusters = data.zone.clusters.filter(
    (cluster) => filter.reasonsOfCluster?.(cluster).length,
  );
  const number = environments.length + clusters.length;

  function content() {
    const rows = table(["Environment", "Cluster", "Why"], environments, (environment) => [
      html("span", {}, partLink(data, environment.name), " ", filter.answer?.(environment) ?? ""),
      environment.cluster,
      lines(filter.reasons(environment)),
    ]);
    const ofClusters = table(["Add-ons of", "Why"], clusters, (cluster) => [
      partLink(data, platformPart(cluster.name), cluster.name),
      lines(filter.reasonsOfCluster?.(cluster) ?? []),
    ]);
    return [
      ...(filter.caveats?.(data) ?? []),
      clusters.length > 0 ? ofClusters : "",
      clusters.length > 0 && environments.length === 0 ? "" : rows,
    ];
  }

  const label = `${number} ${filter.label}`;
  const colour = number > 0 && !filter.isHarmless ? "bad" : "";
  return { id: filter.id, label, colour, content };
}

/**
 * @param {ZoneData} data
 * @param {string} [current] The id of the list that is shown.
 */
function countLinks(data, current) {
  const links = listsOf(data).map(({ id, label, colour }) => {
    const link = html("a", { class: `tag ${colour}`, href: `${address(data)}?list=${id}` }, label);
    if (id === current) {
      link.setAttribute("aria-current", "page");
    }
    return link;
  });
  return html("p", { class: "counts" }, ...links);
}

/**
 * @param {ZoneData} data
 * @param {List} list
 * @returns {Page}
 */
function listPage(data, list) {
  return {
    title: `${list.label} in ${data.zone.name}`,
    content: [heading(data, list.label), countLinks(data, list.id), ...list.content()],
  };
}
