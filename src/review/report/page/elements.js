// The small pieces that pages are made of. All go through `html`, which never reads text as markup.

/**
 * @typedef {Node | string} Child
 * @typedef {"good" | "bad" | ""} Colour
 * @typedef {{title: string, content: Child[]}} Page
 */

/**
 * Children that are strings become text nodes.
 * @param {string} name
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
function html(name, attributes, ...children) {
  const element = document.createElement(name);
  for (const [attribute, value] of Object.entries(attributes)) {
    element.setAttribute(attribute, value);
  }
  for (const child of children) {
    if (typeof child === "string") {
      element.append(...breakable(withVisibleControls(child)));
    } else {
      element.append(child);
    }
  }
  return element;
}

/**
 * Spells out the characters that would reverse the text around them.
 * @param {string} text
 */
function withVisibleControls(text) {
  const controls = /[\u202a-\u202e\u2066-\u2069]/g;
  return text.replace(controls, (control) => `\\u${control.charCodeAt(0).toString(16)}`);
}

/**
 * Lets a path, an image or a label wrap between its parts, before it has to in the middle of one.
 * A port keeps its protocol, and a range of addresses its length.
 * @param {string} text
 */
function breakable(text) {
  const [first, ...others] = text.split(/(?<=\w[/=])(?!(?:tcp|udp|sctp|\d+)\b)/);
  return [first, ...others.flatMap((part) => [document.createElement("wbr"), part])];
}

/**
 * The address of an environment's or a cluster's page, or else of the zone's overview.
 * @param {ZoneData} data
 */
function address(data, part = "") {
  return `#${data.zone.name}/${part}`;
}

/**
 * A link to the page that a part such as `shop/prod/api` is on, or else to the overview.
 * @param {ZoneData} data
 * @param {string} part
 */
function partLink(data, part, text = part) {
  const name = part.split("/", 2).join("/");
  const hasPage = environmentsByName(data).has(name) || clustersByPart(data).has(name);
  return html("a", { href: address(data, hasPage ? name : "") }, text);
}

/**
 * A few parts are listed, and many are a count that opens their list.
 * @param {ZoneData} data
 * @param {string[]} parts
 */
function partLinks(data, parts) {
  const mostListed = 4;
  const links = lines(parts.map((part) => partLink(data, part)));
  if (parts.length <= mostListed) {
    return links;
  }
  return html("details", {}, html("summary", {}, `${parts.length} places`), links);
}

/**
 * The heading of a page that is about a part of a zone.
 * @param {ZoneData} data
 * @param {string} title
 */
function heading(data, title) {
  const zone = html("a", { href: address(data) }, data.zone.name);
  return html("h1", {}, title, " ", html("small", {}, "in zone ", zone));
}

/**
 * @param {string} title
 * @param {Child[]} children
 */
function section(title, ...children) {
  return html("section", {}, html("h2", {}, title), ...children);
}

/**
 * @param {string | null} description
 * @param {string} facts
 */
function subtitle(description, facts) {
  return html("div", {}, description ? html("p", {}, description) : "", remark(facts));
}

/** @param {Holds} held */
function holdLines({ paused, freezes }) {
  return [
    ...(paused === null ? [] : [warning(`Paused: ${paused}`)]),
    ...freezes.map((window) => html("p", {}, `Frozen ${window}`)),
  ];
}

/** @param {Environment} environment */
function stateTags({ paused, observed, freezes }) {
  const tags = [];
  if (paused !== null) {
    tags.push(tag("paused", "bad"));
  }
  if (observed) {
    tags.push(tag("observed", "bad"));
  }
  if (freezes.length > 0) {
    tags.push(tag("has freezes"));
  }
  return tags;
}

/** @param {string} level A Pod Security level. */
function levelTag(level) {
  return tag(level, level === "restricted" ? "good" : "bad");
}

/** @param {Environment} environment */
function internetTag(environment, prefix = "") {
  const { answer } = internetOf(environment);
  return tag(prefix + answer, answer === "no" ? "good" : "bad");
}

/**
 * @param {string} text
 * @param {Colour} colour
 */
function tag(text, colour = "") {
  return html("span", { class: `tag ${colour}` }, text);
}

/** @param {Child[]} items */
function lines(items) {
  const list = html("div", {});
  for (const item of items) {
    list.append(html("div", {}, item));
  }
  return list;
}

/** @param {string} text */
function faint(text) {
  return html("span", { class: "faint" }, text);
}

/** @param {string} text */
function remark(text) {
  return html("p", { class: "faint" }, text);
}

/** @param {string} text */
function warning(text) {
  return html("p", { class: "bad" }, text);
}

/**
 * @param {number} number
 * @param {string} noun
 */
function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
