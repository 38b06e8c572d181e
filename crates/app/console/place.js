// What the page is showing. It is all in the URL's fragment, so it survives a reload and Back.

/**
 * @typedef {object} Place
 * @property {string} state A key of VIEWS, or DESK or SPENDING.
 * @property {string} q
 * @property {string} ids Names a list of pasted or imported orders, which this tab keeps.
 * @property {string} account
 * @property {string} since A number of hours since the last change, or `today` for what shipped today.
 * @property {string} period Which days the spending is shown for.
 * @property {string} sort
 * @property {string} after The cursor of each page from the second to this one, between dots.
 * @property {string} order The open order.
 */

/** The packing desk, which takes the place of the list. */
export const DESK = "desk";
/** What labels have cost, which takes the place of the list too. */
export const SPENDING = "spending";

/** @type {Map<string, { title: string, query: Record<string, string> }>} */
export const VIEWS = new Map([
  ["", { title: "Needs a person", query: { needs_person: "true" } }],
  ["all", { title: "All orders", query: {} }],
  view("Drafts", "state", "draft"),
  view("Not printed", "printed", "false"),
  ...["Unknown", "Rejected", "Failed", "Queued", "Sending", "Shipped", "Cancelled"].map((title) => view(title, "state", title.toLowerCase())),
  view("On their way", "tracking", "pre_transit,in_transit,out_for_delivery,available_for_pickup"),
  view("In trouble", "tracking", "exception,returning,returned,stalled"),
  view("In doubt", "in_doubt", "true"),
  view("Booked twice", "booked_twice", "true"),
]);

/** @param {string} title @param {string} name @param {string} value @returns {[string, { title: string, query: Record<string, string> }]} */
function view(title, name, value) {
  return [title.toLowerCase().replaceAll(" ", "_"), { title, query: { [name]: value } }];
}

/** @returns {Place} */
export function here() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  /** @type {(name: string) => string} */
  const get = (name) => fragment.get(name) ?? "";
  return {
    state: VIEWS.has(get("state")) || [DESK, SPENDING].includes(get("state")) ? get("state") : "all",
    q: get("q"),
    ids: get("ids"),
    account: get("account"),
    since: /^(\d{1,5}|today)$/.test(get("since")) ? get("since") : "",
    period: get("period"),
    sort: get("sort"),
    after: get("after"),
    order: get("order"),
  };
}

/** The link to here with these changes. Any but the open order's leads to a first page.
 * @param {Partial<Place>} changes @returns {string} */
export function link(changes) {
  const keepsPage = Object.keys(changes).every((name) => name === "order");
  const place = { ...here(), ...(keepsPage ? {} : { after: "" }), ...changes };
  return `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;
}

/** @param {Partial<Place>} changes @param {{ replace?: boolean }} [how] @returns {void} */
export function go(changes, { replace = false } = {}) {
  if (replace) location.replace(link(changes));
  else location.hash = link(changes);
}

/** The same for two places that list the same orders. @param {Place} place @returns {string} */
export const filterKey = ({ state, q, ids, account, since }) => JSON.stringify([state, q, ids, account, since]);

/** The API's filters for a place, but for its list of ids. @param {Place} place @param {number} now @returns {Record<string, string>} */
export function queryOf({ state, q, account, since, sort }, now) {
  /** @type {Record<string, string>} */
  const period = since === "today" ? { shipped_since: new Date(new Date(now).setHours(0, 0, 0, 0)).toISOString() }
    : { updated_since: since && new Date(now - Number(since) * 3_600_000).toISOString() };
  return { ...VIEWS.get(state)?.query, ...period, q, account, order: sort === "oldest" ? "oldest" : "newest" };
}

/** Shows these orders, in this order. There may be too many for a URL. @param {string} title @param {string[]} ids @returns {string} The list's name. */
export function goToList(title, ids) {
  const name = Date.now().toString(36);
  sessionStorage.setItem(`list-${name}`, JSON.stringify({ title, ids }));
  go({ state: "all", ids: name, q: "", account: "", since: "", order: "" });
  return name;
}

/** @param {Place} place @returns {{ title: string, ids: string[] } | null} */
export function listOf({ ids }) {
  return ids ? JSON.parse(sessionStorage.getItem(`list-${ids}`) ?? '{"title":"A list from another tab","ids":[]}') : null;
}

/** @param {Place} place @returns {string[]} */
export const cursorsOf = ({ after }) => after.split(".").filter(Boolean);
