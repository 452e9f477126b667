// The tables that several pages have.

/** A longer table shows the rest at a click, so that no page is slow to open. */
const FIRST_ROWS = 200;

/**
 * @template T
 * @param {string[]} headings
 * @param {T[]} records
 * @param {(record: T) => Child[]} cellsOf
 */
function table(headings, records, cellsOf, firstRows = FIRST_ROWS) {
  if (records.length === 0) {
    return remark("None");
  }

  const body = html("tbody", {});
  /** @param {T[]} added */
  function addRows(added) {
    for (const record of added) {
      // A narrow window has no room for columns, and shows each cell under its own heading.
      const cells = cellsOf(record).map((cell, column) =>
        html("td", { "data-heading": headings[column] }, cell),
      );
      body.append(html("tr", {}, ...cells));
    }
  }
  addRows(records.slice(0, firstRows));

  const head = html("tr", {}, ...headings.map((text) => html("th", { scope: "col" }, text)));
  const whole = html("div", {}, html("table", {}, html("thead", {}, head), body));
  if (records.length > firstRows) {
    const button = html("button", { class: "more" }, `Show all ${records.length}`);
    button.addEventListener("click", () => {
      addRows(records.slice(firstRows));
      button.remove();
      body.children[firstRows].querySelector("a")?.focus({ preventScroll: true });
    });
    whole.append(button);
  }
  return whole;
}

/**
 * @param {ZoneData} data
 * @param {Environment} environment
 */
function environmentCell(data, environment) {
  return html("span", {}, partLink(data, environment.name), " ", ...stateTags(environment));
}

/** @param {ZoneData} data */
function environmentTable(data) {
  const headings = [
    "Environment",
    "Cluster",
    "Namespace",
    "Pod Security",
    "Internet",
    "Quota",
    "Apps",
  ];
  return table(headings, data.environments, (environment) => [
    environmentCell(data, environment),
    environment.cluster,
    environment.namespace,
    levelTag(environment.level),
    internetTag(environment),
    environment.quota.length > 0 ? environment.quota.join(", ") : tag("no quota", "bad"),
    appsOf(environment)
      .map((app) => app.name)
      .join(", "),
  ]);
}

/**
 * @param {ZoneData} data
 * @param {Secret[]} secrets
 */
function secretTable(data, secrets) {
  return table(
    ["Secret", "State", "Keys", "Environments", "Who can open it"],
    secrets,
    (secret) => [
      secret.name,
      tag(secret.state, secret.state === "sealed" ? "good" : "bad"),
      secret.keys.join(", "),
      partLinks(data, holdersOfSecrets(data).get(secret.name) ?? []),
      lines(secret.recipients.map(faint)),
    ],
  );
}

/**
 * @param {ZoneData} data
 * @param {Waiver[]} waivers
 */
function waiverTable(data, waivers) {
  return table(["Waived", "Of", "Reason", "Where", "Line"], waivers, (waiver) => [
    waiver.code,
    [waiver.object ?? "any object", waiver.field ?? ""].join(" "),
    waiver.reason,
    waiver.parts.length > 0 ? partLinks(data, waiver.parts) : "the whole zone",
    faint(waiver.line ?? ""),
  ]);
}

/**
 * @param {ZoneData} data
 * @param {Finding[]} findings
 */
function findingTable(data, findings, firstRows = FIRST_ROWS) {
  /** @param {Finding} finding */
  function cells(finding) {
    return [
      lines([tag(finding.severity, finding.severity === "error" ? "bad" : ""), finding.code]),
      partLinks(data, finding.parts),
      lines([finding.message, faint(finding.hint ?? "")]),
      lines([faint(finding.line ?? ""), faint(finding.template ?? "")]),
    ];
  }
  return table(["Finding", "In", "What is wrong", "Line"], findings, cells, firstRows);
}

/**
 * The findings in an environment or in a cluster's add-ons, if the sources were rendered.
 * @param {ZoneData} data
 * @param {string} whole
 */
function findingSection(data, whole) {
  if (data.findings === null) {
    return "";
  }
  const own = [];
  for (const finding of data.findings) {
    const parts = finding.parts.filter((part) => isWithin(part, whole));
    if (parts.length > 0) {
      own.push({ ...finding, parts });
    }
  }
  // They lead the page, and must not push the rest of it out of sight.
  const firstRows = 4;
  return section("Findings", findingTable(data, own, firstRows));
}

/**
 * The workloads and Services of an app or an add-on.
 * @param {ZoneData} data
 * @param {Contents} contents
 */
function contentsTable(data, { complete, workloads, services }) {
  const rows = [
    ...workloads.map(({ name, images, ports }) => [name, lines(images), ports.join(", ")]),
    ...services.map(({ name, type, ports }) => [`${name} (${type})`, "", ports.join(", ")]),
  ];
  const isMissing = data.findings !== null && !complete;
  return html(
    "div",
    { class: "contents" },
    isMissing ? warning("Not rendered, so its workloads are not known.") : "",
    rows.length > 0 ? table(["Object", "Images", "Ports"], rows, (row) => row) : "",
  );
}

/** @param {Grant[]} grants */
function accessTable(grants) {
  return table(["Who", "Through", "Role", "May"], grants, (grant) => [
    lines(grant.who),
    grant.tool,
    grant.role,
    grant.allows.length > 0 ? grant.allows.join("; ") : faint("the role is defined elsewhere"),
  ]);
}

/**
 * @param {ZoneData} data
 * @param {ImageUse[]} uses
 */
function imageTable(data, uses) {
  return table(["Image", "Run by", "Workload"], uses, (use) => [
    use.image,
    partLink(data, use.part),
    use.workload,
  ]);
}

/**
 * Says whose images are not known, so that no match is not taken for no use.
 * @param {ZoneData} data
 */
function imageCaveat(data) {
  if (data.findings === null) {
    return remark(
      `The charts' images are not in this report of ${data.zone.name}: make it with --rendered.`,
    );
  }
  const unseen = partsOf(data).filter(({ contents }) => !contents.complete);
  const parts = unseen.map(({ part }) => part);
  return html(
    "div",
    { class: "faint" },
    "Injected sidecars are not listed, nor images that an operator chooses. ",
    "These were not rendered, so their images are not known:",
    partLinks(data, parts),
  );
}

/**
 * @param {ZoneData} data
 * @param {Cluster} cluster
 */
function addonTable(data, cluster, addons = cluster.addons) {
  const headings = [
    "Add-on",
    "Chart version",
    "Program version",
    "Namespace",
    "Pod Security",
    "Why this chart",
  ];
  return table(headings, addons, (addon) => [
    partLink(data, platformPart(cluster.name), addon.name),
    addon.chart,
    addon.program ?? faint("not in the catalogue"),
    addon.namespace,
    addon.level === null ? faint("not set") : levelTag(addon.level),
    addon.reason,
  ]);
}
