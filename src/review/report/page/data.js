// The report's data, as the Rust structs write it, and the questions that several pages ask of it.

/**
 * @typedef {object} ZoneData
 * @property {Zone} zone
 * @property {Environment[]} environments
 * @property {Secret[]} secrets
 * @property {OutsidePolicy[]} outsidePolicies
 * @property {Waiver[]} waivers
 * @property {Finding[] | null} findings Null unless the sources were rendered.
 *
 * @typedef {object} Zone
 * @property {string} name
 * @property {string | null} description
 * @property {string} repo
 * @property {string} branch
 * @property {Grant[]} access
 * @property {Cluster[]} clusters
 *
 * @typedef {{paused: string | null, freezes: string[]}} Holds
 *
 * @typedef {Holds & {
 *   name: string, kubernetes: string, distribution: string, server: string, addons: Addon[],
 *   extras: Contents, access: Grant[],
 * }} Cluster
 *
 * @typedef {Contents & {
 *   name: string, chart: string, program: string | null, reason: string,
 *   namespace: string, level: string | null,
 * }} Addon
 *
 * @typedef {Holds & {
 *   name: string, description: string | null, cluster: string, namespace: string,
 *   level: string, reason: string | null,
 *   observed: boolean, protected: boolean, strict: boolean, mayShipSopsSecrets: boolean,
 *   quota: string[], access: Grant[], applications: Application[], network: Network,
 *   secrets: string[],
 * }} Environment
 *
 * @typedef {{who: string[], tool: string, role: string, allows: string[]}} Grant
 *
 * @typedef {Contents & {
 *   name: string, wave: number, sources: string[], autosync: boolean, steps: Step[],
 * }} Application
 * @typedef {{
 *   phase: "before" | "during" | "after", hook: string | null, wave: number, objects: string[],
 * }} Step
 *
 * @typedef {{complete: boolean, workloads: Workload[], services: Service[]}} Contents
 * @typedef {{name: string, images: string[], ports: string[]}} Workload
 * @typedef {{name: string, type: string, ports: string[]}} Service
 *
 * @typedef {{groups: Group[], unread: string[], unconfined: string[]}} Network
 *   The first group is that of every pod.
 * @typedef {{
 *   name: string, within: number[], overlaps: number[], openIn: boolean, openOut: boolean,
 *   rules: Rule[],
 * }} Group
 * @typedef {{
 *   inbound: boolean, peer: string, link: string | null, internet: boolean,
 *   ports: string, hook: boolean, line: string, policy: string,
 * }} Rule
 * @typedef {{cluster: string, namespace: string | null, description: string}} OutsidePolicy
 *
 * @typedef {{name: string, state: string, keys: string[], recipients: string[]}} Secret
 *
 * @typedef {{
 *   code: string, object: string | null, field: string | null, reason: string,
 *   line: string | null, parts: string[],
 * }} Waiver
 *
 * @typedef {{
 *   severity: string, code: string, message: string, hint: string | null,
 *   line: string | null, template: string | null, parts: string[],
 * }} Finding
 */

/**
 * One image of one workload. `part` is such as `shop/prod/api` or `platform/main/falco`.
 * @typedef {{image: string, part: string, workload: string}} ImageUse
 */

/** @type {ZoneData[]} */
const zones = JSON.parse(document.getElementById("data")?.textContent ?? "[]");
zones.forEach(addOutsidePolicies);

/**
 * The file has each such policy once. This names it in each environment that it may hold for.
 * @param {ZoneData} data
 */
function addOutsidePolicies({ environments, outsidePolicies }) {
  for (const policy of outsidePolicies) {
    for (const { cluster, namespace, network } of environments) {
      const isInScope = policy.namespace === null || policy.namespace === namespace;
      if (policy.cluster === cluster && isInScope) {
        network.unread.push(policy.description);
      }
    }
  }
}

/**
 * `work`, done once for each argument, since the search asks again at every keystroke.
 * @template {object} K
 * @template V
 * @param {(key: K) => V} work
 * @returns {(key: K) => V}
 */
function remembered(work) {
  const known = new WeakMap();
  return (key) => {
    if (!known.has(key)) {
      known.set(key, work(key));
    }
    return known.get(key);
  };
}

const environmentsByName = remembered(
  (/** @type {ZoneData} */ data) =>
    new Map(data.environments.map((environment) => [environment.name, environment])),
);

/** By the part that a cluster's add-ons are in, such as `platform/main`. */
const clustersByPart = remembered(
  (/** @type {ZoneData} */ data) =>
    new Map(data.zone.clusters.map((cluster) => [platformPart(cluster.name), cluster])),
);

/** @param {string} clusterName */
function platformPart(clusterName) {
  return `platform/${clusterName}`;
}

/** The names of the environments that get each secret. */
const holdersOfSecrets = remembered((/** @type {ZoneData} */ data) => {
  /** @type {Map<string, string[]>} */
  const holders = new Map(data.secrets.map((secret) => [secret.name, []]));
  for (const environment of data.environments) {
    for (const secret of environment.secrets) {
      holders.get(secret)?.push(environment.name);
    }
  }
  return holders;
});

/** Every app and add-on, with what it runs. */
const partsOf = remembered((/** @type {ZoneData} */ data) => {
  /** @type {{part: string, contents: Contents}[]} */
  const parts = [];
  for (const { name, applications } of data.environments) {
    for (const contents of applications) {
      parts.push({ part: `${name}/${contents.name}`, contents });
    }
  }
  for (const { name, addons, extras } of data.zone.clusters) {
    for (const contents of addons) {
      parts.push({ part: `${platformPart(name)}/${contents.name}`, contents });
    }
    parts.push({ part: `${platformPart(name)}/extras`, contents: extras });
  }
  return parts;
});

/** Sorted by the image. */
const imageUses = remembered((/** @type {ZoneData} */ data) => {
  /** @type {ImageUse[]} */
  const uses = [];
  for (const { part, contents } of partsOf(data)) {
    for (const { name, images } of contents.workloads) {
      uses.push(...images.map((image) => ({ image, part, workload: name })));
    }
  }
  return uses.sort((a, b) => a.image.localeCompare(b.image));
});

/** Whether an environment's pods may connect to the internet, and each way in which they may. */
const internetOf = remembered((/** @type {Environment} */ { network }) => {
  const ways = network.unconfined.map((workload) => `${workload} is on the node's network`);
  for (const group of network.groups) {
    if (group.openOut) {
      ways.push(`${groupName(network, group)}: no policy limits egress`);
      continue;
    }
    for (const rule of group.rules) {
      if (rule.internet && !rule.inbound) {
        ways.push(`${group.name} → ${rule.peer} on ${portsOf(rule)}`);
      }
    }
  }

  let answer = "no";
  if (ways.length > 0) {
    answer = "yes";
  } else if (network.unread.length > 0) {
    answer = "unknown";
  }
  return { answer, reasons: [...new Set(ways), ...unreadLines(network)] };
});

/**
 * The zone's own waivers, and those of any of the parts.
 * @param {ZoneData} data
 * @param {string[]} wanted
 */
function waiversOf(data, wanted) {
  return data.waivers.filter(
    ({ parts }) => parts.length === 0 || parts.some((part) => wanted.includes(part)),
  );
}

/** @param {Contents} contents */
function isEmpty({ workloads, services }) {
  return workloads.length === 0 && services.length === 0;
}

/** @param {Network} network */
function unreadLines(network) {
  return network.unread.map((policy) => `Could not read ${policy}`);
}

/**
 * Beside narrower groups, the rules for every pod are all that the remaining pods have.
 * @param {Network} network
 * @param {Group} group
 */
function groupName({ groups }, group) {
  return group === groups[0] && groups.length > 1 ? "any other pod" : group.name;
}

/** @param {Rule} rule */
function portsOf(rule) {
  return rule.hook ? `${rule.ports}, by a sync hook` : rule.ports;
}

/**
 * Those that are not the namespace's own.
 * @param {Environment} environment
 */
function appsOf(environment) {
  return environment.applications.filter((application) => application.sources.length > 0);
}

/**
 * @param {string} part
 * @param {string} whole
 */
function isWithin(part, whole) {
  return part === whole || part.startsWith(`${whole}/`);
}
