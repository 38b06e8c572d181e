// The views, and the table of orders.

import { draw, element } from "./dom.js";
import { badge, explain, reasonBadges } from "./explain.js";
import { PAGE_SIZE } from "./orders.js";
import { SPENDING, VIEWS, cursorsOf, link, listOf } from "./place.js";
import { page, service } from "./session.js";
import { isSelected, tick } from "./selection.js";
import { trackingBadge } from "./tracking.js";
import { cost, counted, join, sentence, time } from "./words.js";

/** @import { Child } from "./dom.js" */
/** @import { Place } from "./place.js" */
/** @import { Page, Shipment } from "./types.js" */

/** @param {Place} place @returns {void} */
export function drawViews(place) {
  const known = service.value;
  /** @type {Record<string, number | undefined>} */
  const counts = known ? {
    ...known.orders,
    drafts: known.orders.draft,
    "": known.needs_person,
    all: Object.values(known.orders).reduce((sum, count) => sum + count),
    in_doubt: known.in_doubt,
    booked_twice: known.booked_twice,
  } : {};
  draw("views", [counts, place], () => [...VIEWS, .../** @type {const} */ ([[SPENDING, { title: "Spending" }]])].map(([state, { title }]) => {
    // The first view is home, where nothing may be hidden by a filter left over from elsewhere.
    const href = state ? link({ state, ids: "", order: "" }) : "#";
    const isUrgent = Boolean(counts[state]) && ["", "booked_twice"].includes(state);
    return element("a", { href, id: `view-${state}`, "aria-current": state === place.state && "page" },
      title, element("span", { class: isUrgent ? "count urgent" : "count" }, counts[state]?.toLocaleString()));
  }));
}

/** @param {Place} place @returns {void} */
export function drawList(place) {
  const { value, problem } = page;
  draw("list", [value, problem?.message, place, value?.shipments.map(isSelected), value?.shipments.map(explain)], () => {
    if (!value) return [element("p", { class: "card empty" }, problem ? sentence(problem.message) : "Loading…")];
    const listed = new Set(value.shipments.map((shipment) => shipment.order_id));
    const cursors = cursorsOf(place);
    const start = Number(cursors.at(-1) ?? 0);
    const missing = listOf(place)?.ids.slice(start, start + PAGE_SIZE).filter((id) => !listed.has(id)) ?? [];
    return [
      missing.length > 0 && element("p", { class: "callout doubt" }, `${counted(missing.length, "id")} not found here: ${missing.join(", ")}`),
      value.damaged && element("p", { class: "callout bad" }, `Damaged in the database, and not shown: ${value.damaged.join(", ")}`),
      value.shipments.length ? table(value, place) : empty(place),
      element("div", { class: "buttons pages" },
        value.shipments.length > 0 && element("span", { id: "matches", class: "quiet" }, value.count, (value.next || place.after) && `, page ${cursors.length + 1}`),
        cursors.length > 1 && element("a", { id: "first-page", href: link({ after: "" }) }, "First page"),
        place.after && element("a", { id: "previous-page", href: link({ after: cursors.slice(0, -1).join(".") }) }, "Previous page"),
        value.next && element("a", { id: "next-page", href: link({ after: [...cursors, value.next].join(".") }) }, "Next page")),
    ];
  });
}

/** @param {Place} place @returns {HTMLElement} */
function empty({ state, q, account, since, ids }) {
  const isFiltered = q || account || since || ids;
  const text = isFiltered ? "No order matches." : state ? "There are no orders here." : "Nothing needs a person.";
  return element("p", { class: "card empty" }, element("strong", {}, text),
    q && "A search finds the start of an order id, a shipment id, a tracking number, a phone, an e-mail address or a postal code, or of any word of a name or company. ",
    state !== "all" || isFiltered ? element("a", { href: "#state=all" }, "See all orders") : null);
}

/** @param {Page} page @param {Place} place @returns {HTMLElement} */
function table({ shipments }, place) {
  const all = checkbox("tick-page", "Select this page", shipments);
  const headings = [["id", "Order"], ["state", "State"], ["to", "Recipient"], ["news", "Details"], ["when", "Changed"]];
  return element("table", { class: "card orders" },
    element("thead", {}, element("tr", {}, element("th", { class: "tick" }, all), ...headings.map(([name, text]) => element("th", { class: name }, text)))),
    element("tbody", {}, ...shipments.map((shipment) => row(shipment, place))));
}

/** @param {Shipment} shipment @param {Place} place @returns {HTMLElement} */
function row(shipment, place) {
  const { order_id: id, to } = shipment;
  const open = element("a", { id: `open-${id}`, href: link({ order: id }) }, id);
  const node = element("tr", { "aria-current": id === place.order && "true", class: isSelected(shipment) && "selected" },
    element("td", { class: "tick" }, checkbox(`tick:${id}`, `Select ${id}`, [shipment])),
    element("td", { class: "id" }, open),
    element("td", { class: "state" }, badge(shipment), trackingBadge(shipment), ...reasonBadges(shipment)),
    element("td", { class: "to" }, join(to, ["name"]) || join(to, ["company"]), element("small", {}, join(to, ["city", "country"]) || join(to, ["postal_code"]))),
    element("td", { class: "news" }, ...news(shipment)),
    element("td", { class: "when" }, time(shipment.updated_at)));
  node.addEventListener("click", ({ target }) => {
    const isOnControl = target instanceof Element && target.closest("a, .tick");
    if (!isOnControl && getSelection()?.isCollapsed) open.click();
  });
  return node;
}

/** @param {Shipment} shipment @returns {Child[]} */
function news(shipment) {
  const explanation = explain(shipment);
  if (!explanation) return [shipment.tracking_number ?? shipment.shipment_id, element("small", {}, [cost(shipment), shipment.account, shipment.service, shipment.printed_at && "printed"].filter(Boolean).join(" · "))];
  const { what, why, said, next } = explanation;
  return [
    element("span", { class: "clamp" }, what, " ", element("span", { class: "quiet" }, said ? `“${said}”` : why)),
    next && element("small", { class: "next" }, next),
  ];
}

/** @param {string} id @param {string} label @param {Shipment[]} shipments @returns {HTMLElement} */
function checkbox(id, label, shipments) {
  const box = element("input", { type: "checkbox", id, "aria-label": label, checked: shipments.every(isSelected) });
  box.indeterminate = !box.checked && shipments.some(isSelected);
  box.addEventListener("change", () => tick(shipments, box.checked));
  return element("label", {}, box);
}
