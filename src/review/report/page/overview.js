// A zone's overview.

/**
 * @param {ZoneData} data
 * @returns {Page}
 */
function overviewPage(data) {
  const { zone, waivers, secrets } = data;
  return {
    title: `Zone ${zone.name}`,
    content: [
      html("h1", {}, `Zone ${zone.name}`),
      subtitle(zone.description, `Argo CD watches ${zone.branch} of ${zone.repo}`),
      countLinks(data),
      section("Clusters and add-ons", ...zone.clusters.flatMap(clusterLines)),
      section("Environments", environmentTable(data)),
      section("Waivers", waiverTable(data, waivers)),
      section("Secrets", secretTable(data, secrets)),
    ],
  };
}

/** @param {Cluster} cluster */
function clusterLines(cluster) {
  const details = `Kubernetes ${cluster.kubernetes}, ${cluster.distribution}, ${cluster.server}`;
  return [
    html("h3", {}, `${cluster.name} `, faint(details)),
    ...holdLines(cluster),
    addonTable(cluster.addons),
  ];
}
