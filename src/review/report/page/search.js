// The search. It looks in facts, and not in the lines and the defaults that they come from.

/** @typedef {[label: string, text: string]} Fact */

const factsOf = remembered((/** @type {Environment} */ environment) => {
  const { description, cluster, namespace, level, reason, paused, freezes, network } = environment;
  /** @type {Fact[]} */
  const facts = [];
  /**
   * @param {string} label
   * @param {(string | null | false)[]} texts
   */
  function add(label, texts) {
    for (const text of new Set(texts)) {
      if (text) {
        facts.push([label, text]);
      }
    }
  }

  add("description", [description]);
  add("cluster", [cluster]);
  add("namespace", [namespace]);
  add("Pod Security", [level, reason]);
  add("state", [paused !== null && `paused: ${paused}`, environment.observed && "observed"]);
  add("freezes", freezesOf({ paused, freezes }));
  add("setting", [environment.protected && "protected", environment.strict && "strict"]);
  add("quota", environment.quota);
  for (const { who, tool, role } of environment.access) {
    add("access", [`${who.join(", ")} through ${tool}, as ${role}`]);
  }
  for (const { name, sources, workloads, services } of environment.applications) {
    add("app", [sources.length > 0 && `${name}, from ${sources.join("; ")}`]);
    add(
      "workload",
      workloads.map((workload) => workload.name),
    );
    add(
      "image",
      workloads.flatMap((workload) => workload.images),
    );
    add("service", services.map(describeService));
  }
  add(
    "peer",
    network.groups.flatMap(({ rules }) => rules.map((rule) => `${rule.peer} on ${rule.ports}`)),
  );
  add("unread", network.unread);
  add("secret", environment.secrets);
  return { facts, text: facts.map(([, text]) => text.toLowerCase()).join("\n") };
});

/** @param {Service} service */
function describeService({ name, type, ports }) {
  return `${name} (${type}) on ${ports.join(", ")}`;
}

/**
 * An image's digest is a word of its own, since `name@digest` must find `name:tag@digest`.
 * @param {string} query
 */
function wordsOf(query) {
  const words = query.toLowerCase().split(/\s+|(?=@)/);
  return words.filter(Boolean);
}

/**
 * Every word in the name beats any other match. Whole parts of the name count most, then starts.
 * @param {string} name
 * @param {string[]} words
 */
function rankOf(name, words) {
  const parts = [name, ...name.split("/")];
  let rank = words.every((word) => name.includes(word)) ? 3 * words.length : 0;
  for (const word of words) {
    if (parts.includes(word)) {
      rank += 3;
    } else if (parts.some((part) => part.startsWith(word))) {
      rank += 2;
    } else if (name.includes(word)) {
      rank += 1;
    }
  }
  return rank;
}

/**
 * The environments that have every word, best first.
 * @param {ZoneData} data
 * @param {string[]} words
 */
function matchingEnvironments(data, words) {
  const matches = [];
  for (const environment of data.environments) {
    const { name } = environment;
    if (words.every((word) => name.includes(word) || factsOf(environment).text.includes(word))) {
      matches.push({ environment, rank: rankOf(name, words) });
    }
  }
  return matches.sort((a, b) => b.rank - a.rank);
}

/**
 * The address of the environment that fits best in any zone, if one fits.
 * @param {string} query
 */
function bestMatch(query) {
  let best;
  for (const data of zones) {
    const [match] = matchingEnvironments(data, wordsOf(query));
    if (match && (!best || match.rank > best.rank)) {
      best = { rank: match.rank, href: address(data, match.environment.name) };
    }
  }
  return best?.href;
}

/**
 * The facts that have a word which the name lacks.
 * @param {Environment} environment
 * @param {string[]} words
 */
function matchingFacts(environment, words) {
  const elsewhere = words.filter((word) => !environment.name.includes(word));
  const facts = factsOf(environment).facts.filter(([, text]) =>
    elsewhere.some((word) => text.toLowerCase().includes(word)),
  );
  return facts.map(([label, text]) => html("span", {}, faint(`${label}: `), text));
}

/**
 * @param {ZoneData} data
 * @param {string[]} words
 */
function resultsIn(data, words) {
  /** @param {(string | null)[]} texts */
  function haveWords(...texts) {
    const text = texts.join("\n").toLowerCase();
    return words.every((word) => text.includes(word));
  }
  /**
   * @template T
   * @param {string} title
   * @param {T[]} found
   * @param {(data: ZoneData, found: T[]) => Child} tableOf
   */
  function results(title, found, tableOf) {
    if (found.length === 0) {
      return [];
    }
    return [section(`${title} in ${data.zone.name}: ${found.length}`, tableOf(data, found))];
  }
  /**
   * @param {string} title
   * @param {Grant[]} grants
   */
  function accessResults(title, grants) {
    const found = grants.filter(({ who, role }) => haveWords(...who, role));
    return results(title, found, () => accessTable(found));
  }

  const matches = matchingEnvironments(data, words);
  const environments = results("Environments", matches, () => matchTable(data, matches, words));
  const uses = imageUses(data).filter(({ image }) => haveWords(image));
  const images = results("Images", uses, imageTable);
  const namesFit = matches.length > 0 && matches[0].rank > 0;
  const sections = namesFit ? [environments, images] : [images, environments];

  for (const cluster of data.zone.clusters) {
    const addons = cluster.addons.filter((addon) => haveWords(...textsOfAddon(addon)));
    sections.push(
      results(`Add-ons of ${cluster.name}`, addons, () => addonTable(data, cluster, addons)),
      accessResults(`Access to all of ${cluster.name}`, cluster.access),
    );
  }

  const findings = (data.findings ?? []).filter(({ code, message }) => haveWords(code, message));
  const waivers = data.waivers.filter(({ code, object, reason }) =>
    haveWords(code, object, reason),
  );
  const secrets = data.secrets.filter(({ name, state, keys, recipients }) =>
    haveWords(name, state, ...keys, ...recipients),
  );
  sections.push(
    accessResults("Access to everything", data.zone.access),
    results("Findings", findings, findingTable),
    results("Waivers", waivers, waiverTable),
    results("Secrets", secrets, secretTable),
  );
  return sections.flat();
}

/** @param {Addon} addon */
function textsOfAddon({ name, chart, program, namespace, level, workloads, services }) {
  const objects = [...workloads.map((workload) => workload.name), ...services.map(describeService)];
  return [name, chart, program, namespace, level, ...objects];
}

/**
 * @param {ZoneData} data
 * @param {{environment: Environment}[]} matches
 * @param {string[]} words
 */
function matchTable(data, matches, words) {
  return table(["Environment", "Cluster", "Matches"], matches, ({ environment }) => [
    environmentCell(data, environment),
    environment.cluster,
    lines(matchingFacts(environment, words)),
  ]);
}

/**
 * @param {string} query
 * @returns {Page}
 */
function searchPage(query) {
  const results = zones.flatMap((data) => resultsIn(data, wordsOf(query)));
  return {
    title: `Search for ${query}`,
    content: [
      html("h1", {}, `Search for “${query}”`),
      results.length === 0 ? remark("Nothing matches.") : "",
      bestMatch(query) ? remark("Enter opens the environment that fits best.") : "",
      ...results,
      html("footer", {}, ...zones.map(imageCaveat)),
    ],
  };
}
