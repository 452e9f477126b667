// Shows the page that the address asks for, and follows links, the search box and Back.
//
// An address is `#zone/`, `#zone/project/environment`, `#zone/platform/cluster`,
// `#zone/?list=internet` or `#?search=text`.

const searchBox = /** @type {HTMLInputElement} */ (document.getElementById("search"));
const sidebar = /** @type {HTMLElement} */ (document.getElementById("list"));
const view = /** @type {HTMLElement} */ (document.getElementById("view"));

/**
 * The page of each entry of the browser's history, as it was left, by the entry's state.
 * @type {Map<number, {page: Page, scroll: number}>}
 */
const visits = new Map();

/** @type {{page: Page, scroll: number} | undefined} */
let currentVisit;

history.scrollRestoration = "manual";
sidebar.append(...zones.flatMap(zoneLinks));
addEventListener("popstate", () => {
  show();
  view.focus({ preventScroll: true });
});
addEventListener("beforeprint", unfold);
searchBox.addEventListener("input", search);
searchBox.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.isComposing) {
    openBestMatch();
  }
});
show();

function route() {
  const [path, ...query] = location.hash.slice(1).split("?");
  const parameters = new URLSearchParams(query.join("?"));
  return { path, list: parameters.get("list"), query: parameters.get("search") };
}

function show() {
  if (currentVisit) {
    currentVisit.scroll = scrollY;
  }
  if (history.state === null) {
    // A count would start again at a reload, and meet the states of the entries before it.
    history.replaceState(Math.random(), "");
  }
  currentVisit = visits.get(history.state) ?? { page: requestedPage(), scroll: 0 };
  visits.set(history.state, currentVisit);

  view.replaceChildren(...currentVisit.page.content);
  document.title = `${currentVisit.page.title}: zonegen report`;
  scrollTo(0, currentVisit.scroll);

  const query = route().query ?? "";
  if (searchBox.value !== query) {
    searchBox.value = query;
  }
  for (const link of sidebar.querySelectorAll("a")) {
    link.ariaCurrent = link.hash === (location.hash || address(zones[0])) ? "page" : null;
  }
}

/** @returns {Page} */
function requestedPage() {
  const { path, list, query } = route();
  if (query?.trim()) {
    return searchPage(query);
  }

  const [zoneName, ...steps] = path.split("/");
  const data = path === "" ? zones[0] : zones.find(({ zone }) => zone.name === zoneName);
  if (!data) {
    return notFoundPage(`This report has no zone “${zoneName}”.`);
  }
  const name = steps.filter(Boolean).join("/");
  const cluster = clustersByPart(data).get(name);
  if (cluster) {
    return clusterPage(data, cluster);
  }
  if (name !== "") {
    const environment = environmentsByName(data).get(name);
    return environment
      ? environmentPage(data, environment)
      : notFoundPage(`Zone ${data.zone.name} has no environment “${name}”.`);
  }
  if (list !== null) {
    const found = listsOf(data).find(({ id }) => id === list);
    return found
      ? listPage(data, found)
      : notFoundPage(`Zone ${data.zone.name} has no list “${list}”.`);
  }
  return overviewPage(data);
}

/**
 * @param {string} message
 * @returns {Page}
 */
function notFoundPage(message) {
  const overviews = zones.map((data) =>
    html("a", { href: address(data) }, `Zone ${data.zone.name}`),
  );
  return {
    title: "Not found",
    content: [html("h1", {}, "Not found"), html("p", {}, message), lines(overviews)],
  };
}

/** A search is one entry of the history, however many keys it takes. */
function search() {
  const target = `#?${new URLSearchParams({ search: searchBox.value })}`;
  if (route().query === null) {
    history.pushState(null, "", target);
  } else {
    visits.delete(history.state);
    history.replaceState(null, "", target);
  }
  show();
}

function openBestMatch() {
  const href = searchBox.value.trim() && bestMatch(searchBox.value);
  if (href) {
    location.hash = href;
  } else {
    view.focus({ preventScroll: true });
  }
}

/** Paper has nothing to click. */
function unfold() {
  for (const button of view.querySelectorAll("button")) {
    button.click();
  }
  for (const details of view.querySelectorAll("details")) {
    details.open = true;
  }
}

/** @param {ZoneData} data */
function zoneLinks(data) {
  const { zone, environments } = data;
  const links = environments.slice(0, FIRST_ROWS).map((environment) => {
    const { name, level, cluster, paused, observed } = environment;
    const usual = level === "restricted" ? faint(cluster) : levelTag(level);
    const note = paused !== null || observed ? stateTags(environment)[0] : usual;
    return html("a", { href: address(data, name) }, html("span", {}, name), note);
  });
  if (environments.length > FIRST_ROWS) {
    const href = `${address(data)}?list=environments`;
    links.push(html("a", { href }, `All ${environments.length} environments`));
  }
  return [html("a", { class: "zone", href: address(data) }, `Zone ${zone.name}`), ...links];
}
