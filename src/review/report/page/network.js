// Who may talk to whom: one box for each group of pods, with all its callers on one side and all
// that it may call on the other. It is laid out as text, which wraps and is never cut.

/**
 * @param {ZoneData} data
 * @param {Environment} environment
 */
function networkSection(data, environment) {
  const { network } = environment;
  const [everyPod, ...narrower] = network.groups;
  const isClosed =
    network.unread.length + network.unconfined.length === 0 &&
    network.groups.every((group) => !group.openIn && !group.openOut);

  return section(
    isClosed ? "Who may talk to whom; these policies deny all else" : "Who may talk to whom",
    environment.observed ? warning("Only observed: zonegen denies no connection.") : "",
    ...unreadLines(network).map((line) => warning(`${line}. It may allow or deny more.`)),
    ...network.unconfined.map((name) =>
      warning(`${name} is on the node's network: no policy applies.`),
    ),
    html("div", { class: "flow legend" }, ...["May be called by", "", "May call"].map(faint)),
    ...[...narrower, everyPod].map((group) => groupRow(data, network, group)),
    remark(
      "Both ends must allow a connection. A pod that fits several boxes has the rules of each.",
    ),
    unseenPolicies(data, [environment]),
    html("details", {}, html("summary", {}, "The same as a table"), flowTable(data, network)),
  );
}

/**
 * Warns that charts were not read, if one could get past the policies of some of the environments.
 * @param {ZoneData} data
 * @param {Environment[]} environments
 */
function unseenPolicies(data, environments) {
  const isConfined = (/** @type {Environment} */ { strict, level }) =>
    strict && (level === "restricted" || level === "baseline");
  if (data.findings !== null || environments.every(isConfined)) {
    return "";
  }
  return remark(
    "A chart may ship more policies, unless its environment is strict. In a privileged one, its " +
      "pods may be on the node's network. --rendered reads the charts too.",
  );
}

/**
 * A group's own rules in one direction, then those of the wider groups, then those that some of its
 * pods get by their other labels.
 * @param {Network} network
 * @param {Group} group
 * @param {boolean} inbound
 * @returns {Rule[]}
 */
function rulesFor(network, group, inbound) {
  if (inbound ? group.openIn : group.openOut) {
    const anyone = {
      peer: "anyone, the internet too",
      link: null,
      internet: true,
      ports: "any port",
    };
    return [{ ...anyone, inbound, hook: false, line: "no policy limits this", policy: "" }];
  }
  const rules = [...group.rules];
  for (const position of group.within) {
    rules.push(...network.groups[position].rules);
  }
  for (const position of group.overlaps) {
    const other = network.groups[position];
    for (const rule of other.rules) {
      rules.push({ ...rule, ports: `${rule.ports}, as ${other.name}` });
    }
  }
  return rules.filter((rule) => rule.inbound === inbound);
}

/**
 * @param {ZoneData} data
 * @param {Network} network
 * @param {Group} group
 */
function groupRow(data, network, group) {
  /** @param {boolean} inbound */
  function side(inbound) {
    const arrows = rulesFor(network, group, inbound).map((rule) => arrow(data, rule));
    const attributes = inbound
      ? { class: "callers", "data-heading": "May be called by" }
      : { class: "callees", "data-heading": "May call" };
    return html("div", attributes, ...(arrows.length > 0 ? arrows : [faint("no one")]));
  }
  const pods = html("div", { class: "pods" }, groupName(network, group));
  return html("div", { class: "flow" }, side(true), pods, side(false));
}

/**
 * A peer, and the arrow to or from it, with the ports above the arrow and its cause below.
 * @param {ZoneData} data
 * @param {Rule} rule
 */
function arrow(data, rule) {
  const peer = html("div", { class: rule.internet ? "peer bad" : "peer" }, peerName(data, rule));
  const shaft = html("div", { class: "shaft" }, html("div", {}, portsOf(rule)), faint(rule.line));
  return html("div", { class: "arrow" }, ...(rule.inbound ? [peer, shaft] : [shaft, peer]));
}

/**
 * @param {ZoneData} data
 * @param {Rule} rule
 */
function peerName(data, { link, peer }) {
  return link === null ? peer : partLink(data, link, peer);
}

/**
 * @param {ZoneData} data
 * @param {Network} network
 */
function flowTable(data, network) {
  const flows = [];
  for (const group of [...network.groups.slice(1), network.groups[0]]) {
    for (const rule of [...rulesFor(network, group, true), ...rulesFor(network, group, false)]) {
      flows.push({ pods: groupName(network, group), rule });
    }
  }
  return table(["From", "To", "Ports", "Allowed as", "Line"], flows, ({ pods, rule }) => [
    rule.inbound ? peerName(data, rule) : pods,
    rule.inbound ? pods : peerName(data, rule),
    portsOf(rule),
    lines([rule.inbound ? "ingress" : "egress", faint(rule.policy)]),
    faint(rule.line),
  ]);
}
