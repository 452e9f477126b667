// An environment's page.

/**
 * @param {ZoneData} data
 * @param {Environment} environment
 * @returns {Page}
 */
function environmentPage(data, environment) {
  const { name, description, namespace, cluster, reason, quota } = environment;
  const holds = (/** @type {string} */ part) => part === name || part === `platform/${cluster}`;
  const waivers = data.waivers.filter(({ parts }) => parts.length === 0 || parts.some(holds));
  const secretNames = new Set(environment.secrets);
  const secrets = data.secrets.filter((secret) => secretNames.has(secret.name));

  return {
    title: `${name} in ${data.zone.name}`,
    content: [
      heading(data, name),
      subtitle(description, `Namespace ${namespace} on ${cluster}`),
      html("p", {}, ...environmentTags(environment)),
      quota.length > 0 ? html("p", {}, `Quota: ${quota.join(", ")}`) : warning("No quota"),
      reason === null ? "" : warning(`Why not restricted: ${reason}`),
      ...holdLines(environment),
      findingSection(data, environment),
      section("Apps", ...environment.applications.flatMap((app) => appLines(data, app))),
      networkSection(data, environment),
      section("Sync order", ...syncOrder(environment.applications)),
      section("Who has access", accessTable(environment.access)),
      section("Waivers", waiverTable(data, waivers)),
      section("Secrets", secretTable(data, secrets)),
    ],
  };
}

/** @param {Environment} environment */
function environmentTags(environment) {
  return [
    ...stateTags(environment),
    levelTag(environment.level),
    internetTag(environment, "internet: "),
    environment.protected ? tag("protected") : "",
    environment.strict ? tag("strict") : "",
    environment.mayShipSopsSecrets ? tag("may ship SopsSecrets") : "",
  ];
}

/**
 * @param {ZoneData} data
 * @param {Environment} environment
 */
function findingSection(data, { name }) {
  if (data.findings === null) {
    return "";
  }
  const own = [];
  for (const finding of data.findings) {
    const parts = finding.parts.filter((part) => isWithin(part, name));
    if (parts.length > 0) {
      own.push({ ...finding, parts });
    }
  }
  return section("Findings", findingTable(data, own));
}

/**
 * @param {ZoneData} data
 * @param {Application} application
 */
function appLines(data, { name, sources, complete, workloads, services }) {
  const rows = [
    ...workloads.map((workload) => [
      workload.name,
      lines(workload.images),
      workload.ports.join(", "),
    ]),
    ...services.map((service) => [
      `${service.name} (${service.type})`,
      "",
      service.ports.join(", "),
    ]),
  ];
  if (sources.length === 0 && rows.length === 0) {
    return [];
  }
  const hasFailed = data.findings !== null && !complete;
  return [
    html("h3", {}, `${name} `, faint(sources.join("; "))),
    hasFailed ? warning("Not rendered, so its workloads are not known.") : "",
    rows.length > 0 ? table(["Object", "Images", "Ports"], rows, (row) => row) : "",
  ];
}

/**
 * One block for each wave of Applications.
 * @param {Application[]} applications
 */
function syncOrder(applications) {
  const waves = [...new Set(applications.map((application) => application.wave))];
  return waves.map((wave, position) => {
    const together = applications.filter((application) => application.wave === wave);
    const names = together.map((application) => application.name).join(", ");
    const lead = `${position === 0 ? "First" : "Then"}${together.length > 1 ? ", at the same time" : ""}`;
    const title = html("h3", {}, `${lead}: ${names} `, faint(`wave ${wave}`));
    return html("div", {}, title, ...together.map(stepRow));
  });
}

/** @param {Application} application */
function stepRow({ name, sources, autosync, steps }) {
  const cards = steps.map(({ hook, wave, objects }) =>
    stepCard(hook === null ? `wave ${wave}` : `${hook} hook ${wave}`, objects, hook !== null),
  );
  if (sources.length > 0) {
    const before = steps.filter(({ hook }) => /PreSync|pre-/.test(hook ?? ""));
    cards.splice(before.length, 0, stepCard("sync", ["the app's own manifests"], false));
  }
  const label = html("div", {}, name, " ", autosync ? "" : tag("synced by hand"));
  return html("div", { class: "lane" }, label, html("div", { class: "steps" }, ...cards));
}

/**
 * @param {string} title
 * @param {string[]} objects
 * @param {boolean} isHook
 */
function stepCard(title, objects, isHook) {
  return html(
    "div",
    { class: isHook ? "step hook" : "step" },
    html("b", {}, title),
    lines(objects),
  );
}

/** @param {Grant[]} grants */
function accessTable(grants) {
  return table(["Who", "Through", "Role", "May"], grants, (grant) => [
    lines(grant.who),
    grant.tool,
    grant.role,
    grant.allows.join("; "),
  ]);
}
