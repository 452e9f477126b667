// A zone's overview.

/**
 * @param {ZoneData} data
 * @returns {Page}
 */
function overviewPage(data) {
  const { zone, waivers, secrets } = data;
  const clusters = zone.clusters.flatMap((cluster) => clusterLines(data, cluster));
  return {
    title: `Zone ${zone.name}`,
    content: [
      html("h1", {}, `Zone ${zone.name}`),
      subtitle(zone.description, `Argo CD watches ${zone.branch} of ${zone.repo}`),
      countLinks(data),
      section("Clusters and add-ons", ...clusters),
      section("Environments", environmentTable(data)),
      section("Waivers", waiverTable(data, waivers)),
      section("Secrets", secretTable(data, secrets)),
    ],
  };
}

/**
 * @param {ZoneData} data
 * @param {Cluster} cluster
 */
function clusterLines(data, cluster) {
  const link = partLink(data, platformPart(cluster.name), cluster.name);
  return [
    html("h3", {}, link, " ", faint(describeCluster(cluster))),
    ...holdLines(cluster),
    addonTable(data, cluster),
  ];
}
