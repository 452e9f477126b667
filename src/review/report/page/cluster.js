// A cluster's page: what runs there, outside its environments.

/**
 * @param {ZoneData} data
 * @param {Cluster} cluster
 * @returns {Page}
 */
function clusterPage(data, cluster) {
  const part = platformPart(cluster.name);
  return {
    title: `Cluster ${cluster.name} in ${data.zone.name}`,
    content: [
      heading(data, `Cluster ${cluster.name}`),
      remark(describeCluster(cluster)),
      ...holdLines(cluster),
      findingSection(data, part),
      section("Add-ons", ...cluster.addons.flatMap((addon) => addonLines(data, addon))),
      data.findings === null ? imageCaveat(data) : "",
      isEmpty(cluster.extras) ? "" : section("From overlays", contentsTable(data, cluster.extras)),
      section("Who has access", accessTable([...cluster.access, ...data.zone.access])),
      section("Waivers", waiverTable(data, waiversOf(data, [part]))),
    ],
  };
}

/** @param {Cluster} cluster */
function describeCluster({ kubernetes, distribution, server }) {
  return `Kubernetes ${kubernetes}, ${distribution}, ${server}`;
}

/**
 * @param {ZoneData} data
 * @param {Addon} addon
 */
function addonLines(data, addon) {
  const { name, chart, namespace, level } = addon;
  const details = faint(`chart ${chart}, in namespace ${namespace} `);
  return [
    html("h3", {}, `${name} `, details, level === null ? "" : levelTag(level)),
    contentsTable(data, addon),
  ];
}
