// An environment's page.

/**
 * @param {ZoneData} data
 * @param {Environment} environment
 * @returns {Page}
 */
function environmentPage(data, environment) {
  const { name, description, namespace, cluster, reason, quota } = environment;
  const platform = platformPart(cluster);
  const clusterAccess = clustersByPart(data).get(platform)?.access ?? [];
  const access = [...environment.access, ...clusterAccess, ...data.zone.access];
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
      findingSection(data, name),
      section("Apps", ...environment.applications.flatMap((app) => appLines(data, app))),
      networkSection(data, environment),
      section("Sync order", ...syncOrder(environment.applications)),
      section("Who has access", accessTable(access)),
      section("Waivers", waiverTable(data, waiversOf(data, [name, platform]))),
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
 * @param {Application} application
 */
function appLines(data, application) {
  const { name, sources } = application;
  if (sources.length === 0 && isEmpty(application)) {
    return [];
  }
  return [html("h3", {}, `${name} `, faint(sources.join("; "))), contentsTable(data, application)];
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
    const when = position === 0 ? "First" : "Then";
    const lead = together.length > 1 ? `${when}, at the same time` : when;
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
    const before = steps.filter(({ phase }) => phase === "before");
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
