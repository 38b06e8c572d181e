// @ts-check
// Data in, elements out. Every string becomes a text node or an attribute, never markup.

/** @import { Attempt, Fields, Page, Shipment, State, Status } from "./api.js" */
/** @typedef {{ state: string, after: string, order: string }} Place What the page is showing. */

/** @type {State[]} */
const STATES = ["unknown", "rejected", "failed", "queued", "sending", "shipped", "cancelled"];

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | false>} attributes Those that are false are left out.
 * @param {...(Node | string | null | false)} children Likewise.
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) if (value !== false) node.setAttribute(name, value);
  for (const child of children) if (child) node.append(child);
  return node;
}

/** @param {Place} place @returns {string} */
export const link = (place) => `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;

/** @param {string} at @returns {HTMLElement} */
export function time(at) {
  const text = new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
  return element("time", { datetime: at, title: at }, text);
}

/** @param {Status} status @returns {HTMLElement[]} */
export function breakers(status) {
  /** @type {(tone: string, ...text: (Node | string)[]) => HTMLElement} */
  const badge = (tone, ...text) => element("li", { class: `badge ${tone}` }, ...text);
  const until = status.rate_limited_until;
  return [
    status.quote_breaker_open ? badge("bad", "Quotes paused: breaker open") : badge("good", "Quote breaker closed"),
    status.shipment_breaker_open ? badge("bad", "Shipments paused: breaker open") : badge("good", "Shipment breaker closed"),
    ...(until ? [badge("doubt", "Rate limited until ", time(until))] : []),
    ...(status.booked_twice ? [badge("bad", `${status.booked_twice} booked twice`)] : []),
  ];
}

/** @param {Status} status @param {Place} place @returns {HTMLElement[]} */
export function counts(status, place) {
  return STATES.map((state) => {
    const href = link({ state, after: "", order: "" });
    const count = element("strong", {}, status.orders[state].toLocaleString());
    return element("a", { href, class: `panel ${state}`, "aria-current": state === place.state && "page" }, count, state);
  });
}

/** @param {Page} page @param {Place} place @returns {HTMLElement[]} */
export function list(page, place) {
  const rows = page.shipments.map(({ order_id, to, attempts, updated_at }) => {
    const cells = [element("a", { href: link({ ...place, order: order_id }) }, order_id), join(to, ["name"]), String(attempts.length), time(updated_at)];
    return element("tr", { "aria-current": order_id === place.order && "true" }, ...cells.map((cell) => element("td", {}, cell)));
  });
  const head = element("tr", {}, ...["Order", "Recipient", "Attempts", "Updated"].map((name) => element("th", {}, name)));
  return [
    rows.length
      ? element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows))
      : element("p", { class: "quiet" }, `No ${place.state} orders.`),
    element("div", { class: "buttons" },
      place.after && element("a", { href: link({ ...place, after: "" }) }, "First page"),
      page.next && element("a", { href: link({ ...place, after: page.next }) }, "Next page")),
  ];
}

/** @param {Shipment} shipment @param {HTMLElement[]} buttons @returns {HTMLElement[]} */
export function detail(shipment, buttons) {
  const { state, label_url, to, parcel } = shipment;
  const sides = join(parcel, ["length_cm", "width_cm", "height_cm"], " × ");
  /** @type {[string, Node | string | null][]} */
  const facts = [
    ["Reason", shipment.reason],
    ["Shipment", shipment.shipment_id],
    ["Duplicates", shipment.duplicate_shipment_ids.join(", ")],
    ["Tracking", shipment.tracking_number],
    // A carrier's javascript: URL must stay text.
    ["Label", label_url && /^https?:\/\//i.test(label_url) ? element("a", { href: label_url, rel: "noreferrer", target: "_blank" }, label_url) : label_url],
    ["Next attempt", shipment.next_attempt_at && time(shipment.next_attempt_at)],
    ["Recipient", join(to, ["name", "phone"])],
    ["Address", shipment.pruned ? "Pruned" : join(to, ["postal_code", "region", "city", "line1", "line2", "country"])],
    ["Parcel", [parcel?.grams && `${parcel.grams} g`, sides && `${sides} cm`, parcel?.description].filter(Boolean).join(", ")],
  ];
  const doubt = state === "unknown"
    ? "The carrier may have booked this order. Look it up in the carrier's own records, then say here what you found."
    : "An earlier attempt may have booked this order. shiponce is finding out.";
  return [
    element("h2", {}, shipment.order_id, " ", element("span", { class: `badge ${state}` }, state)),
    ...(shipment.in_doubt ? [element("p", { class: "notice doubt" }, doubt)] : []),
    element("dl", {}, ...facts.flatMap(([name, value]) => (value ? [element("dt", {}, name), element("dd", {}, value)] : []))),
    element("div", { class: "buttons" }, ...buttons),
    element("h3", {}, "Timeline"),
    timeline(shipment),
  ];
}

/** @param {Shipment} shipment @returns {HTMLElement} */
function timeline({ created_at, actions, attempts }) {
  const events = [
    ...[{ at: created_at, summary: "Submitted." }, ...actions].map((action) => ({ ...action, tone: "", said: null })),
    ...attempts.map((attempt) => ({ at: attempt.started_at, summary: attempt.summary, tone: toneOf(attempt), said: attempt.carrier_message })),
  ].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  return element("ol", { class: "timeline" }, ...events.map(({ at, summary, tone, said }) =>
    element("li", { class: tone }, time(at), summary, said && element("samp", {}, `The carrier said: ${said}`))));
}

/** @param {Attempt} attempt @returns {string} */
function toneOf(attempt) {
  if (attempt.class === null) return "sending";
  if (attempt.class === "success") return "good";
  return attempt.may_have_booked || attempt.class === "not_found" ? "doubt" : "bad";
}

/** @param {Fields | null} fields @param {string[]} names @param {string} [separator] @returns {string} */
function join(fields, names, separator = ", ") {
  return names.map((name) => fields?.[name]).filter(Boolean).join(separator);
}
