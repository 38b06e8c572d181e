// What labels have cost: by day, by account and by service, and the refunds that are still owed.

import * as api from "./api.js";
import { byId, control, draw, element, options } from "./dom.js";
import { askForFormat } from "./files.js";
import { SPENDING, go, here, link } from "./place.js";
import { breakdown, dayChart, dayName, money } from "./plots.js";
import { now, service, spending } from "./session.js";
import { counted, sentence } from "./words.js";

/** @import { Child } from "./dom.js" */
/** @import { Place } from "./place.js" */
/** @import { Amounts, Purchases, Spending, Total } from "./types.js" */
/** @typedef {{ title: string, days: (year: number, month: number, day: number) => number[] }} Period `days` gives its first and its last. */

/** @type {(count: number) => Period["days"]} */
const lastDays = (count) => (year, month, day) => [Date.UTC(year, month, day + 1 - count), Date.UTC(year, month, day)];
/** @type {Map<string, Period>} */
const PERIODS = new Map([
  ["7", { title: "Last 7 days", days: lastDays(7) }],
  ["", { title: "Last 30 days", days: lastDays(30) }],
  ["90", { title: "Last 90 days", days: lastDays(90) }],
  ["365", { title: "Last 365 days", days: lastDays(365) }],
  ["month", { title: "This month", days: (year, month, day) => [Date.UTC(year, month, 1), Date.UTC(year, month, day)] }],
  ["last_month", { title: "Last month", days: (year, month) => [Date.UTC(year, month - 1, 1), Date.UTC(year, month, 0)] }],
  ["last_year", { title: "Last year", days: (year) => [Date.UTC(year - 1, 0, 1), Date.UTC(year, 0, 0)] }],
]);
const DAY = 86_400_000;
const MOST_OWED_SHOWN = 50;

/** @param {number} time @returns {string} */
const dayOf = (time) => new Date(time).toISOString().slice(0, 10);

/** @param {Place} place @returns {{ title: string, first: number, last: number, query: Record<string, string> }} */
function periodOf({ period, account }) {
  const [{ title, days }, today] = [/** @type {Period} */ (PERIODS.get(period) ?? PERIODS.get("")), new Date(now())];
  const [first, last] = days(today.getFullYear(), today.getMonth(), today.getDate());
  // An origin's day may be ahead of this computer's, so a period that runs until today has no end.
  const isOver = last < Date.UTC(today.getFullYear(), today.getMonth(), today.getDate());
  return { title, first, last, query: { since: dayOf(first), until: isOver ? dayOf(last) : "", account } };
}

/** @returns {void} */
export function listen() {
  byId("period").append(...options([...PERIODS].map(([name, { title }]) => [name, title])));
  byId("period").addEventListener("change", () => go({ period: control("period").value }));
  byId("spender").addEventListener("change", () => go({ account: control("spender").value }));
  byId("export-purchases").addEventListener("click", () => {
    const { title, query } = periodOf(here());
    askForFormat(`Export the purchases: ${title.toLowerCase()}`, (format) => api.exportedPurchases(query, format));
  });
}

/** @param {Place} place @returns {void} */
export function follow(place) {
  const { query } = periodOf(place);
  spending.follow(api.hasToken() && place.state === SPENDING ? JSON.stringify(query) : "", async () => {
    const pending = { refund: "pending", account: place.account, limit: `${MOST_OWED_SHOWN}` };
    const [totals, owed] = await Promise.all([api.spending(query), api.purchases(pending)]);
    return { ...totals, owed };
  });
}

/** @param {Place} place @returns {void} */
export function drawSpending(place) {
  const { value, problem } = spending;
  byId("spending").hidden = place.state !== SPENDING;
  const names = [...new Set([...(service.value?.accounts.map(({ name }) => name) ?? []), place.account])].filter(Boolean);
  draw("spender", names, () => options([["", "All accounts"], ...names.map((name) => /** @type {[string, string]} */ ([name, name]))]));
  control("spender").value = place.account;
  control("period").value = PERIODS.has(place.period) ? place.period : "";
  const inDoubt = service.value?.in_doubt ?? 0;
  draw("figures", [value, problem?.message, inDoubt], () =>
    (value ? figures(value, place, inDoubt) : [element("p", { class: "card empty" }, problem ? sentence(problem.message) : "Loading…")]));
}

/** @param {Spending & { owed: Purchases }} totals @param {Place} place @param {number} inDoubt @returns {Child[]} */
function figures({ total, days, accounts, services, refunds_owed, owed }, place, inDoubt) {
  const { first, last } = periodOf(place);
  const end = Math.max(last, ...days.map(({ day }) => Date.parse(day)));
  const everyDay = Array.from({ length: (end - first) / DAY + 1 }, (_, index) => dayOf(first + index * DAY));
  const byService = services.map((it) => ({ ...it, name: `${it.account} · ${it.title ?? it.service ?? "no named service"}` }));
  return [
    total.labels ? element("div", { class: "sums" }, ...total.amounts.map(sum), unknownCosts(total))
      : element("p", { class: "card empty" }, "No label was bought in this period."),
    inDoubt > 0 && element("p", { class: "callout doubt" }, element("span", {},
      element("a", { href: "#state=in_doubt" }, `${counted(inDoubt, "order")} in doubt`), " may have bought a label that is not counted here.")),
    ...total.amounts.map(({ currency }) => dayChart(currency, everyDay, days)),
    total.labels > 0 && element("div", { class: "breakdowns" },
      card("By account", breakdown("Account", accounts.map((it) => ({ ...it, name: it.account })), true)),
      card("By service", breakdown("Service", byService, true))),
    refunds(refunds_owed, owed),
    total.labels > 0 && element("details", { class: "card" },
      element("summary", {}, "Each day's figures"),
      breakdown("Day", days.map((it) => ({ ...it, name: dayName(it.day) })).reverse(), false)),
  ];
}

/** @param {string} title @param {...Child} content @returns {HTMLElement} */
const card = (title, ...content) => element("div", { class: "card" }, element("h2", {}, title), ...content);

/** @param {Amounts} amounts @returns {HTMLElement} */
function sum({ currency, labels, cost, refunded, net, unconfirmed }) {
  return element("p", { class: "card sum" },
    element("strong", {}, money(net, currency)),
    ` for ${counted(labels, "label")}`,
    Number(refunded) > 0 && element("small", {}, `${money(cost, currency)}, less ${money(refunded, currency)} refunded.`),
    Number(unconfirmed) > 0 && element("small", {}, `It includes ${money(unconfirmed, currency)} for voided labels whose refund is unknown.`));
}

/** @param {Total} total @returns {Child} */
const unknownCosts = ({ unknown_cost }) => unknown_cost > 0 && element("p", { class: "card sum doubt" },
  element("strong", { class: "toned" }, counted(unknown_cost, "label")), " of unknown cost",
  element("small", {}, "The carrier named no price, so these are in none of the sums."));

/** @param {Total} total @param {Purchases} owed @returns {HTMLElement} */
function refunds({ labels, unknown_cost, amounts }, { purchases }) {
  const sums = [...amounts.map(({ owed, currency }) => money(owed, currency)), unknown_cost > 0 && `${counted(unknown_cost, "label")} of unknown cost`];
  const rows = purchases.map(({ order_id, account, shipment_id, cost, day }) => element("tr", {},
    element("td", {}, element("a", { id: `owed-${order_id}-${shipment_id}`, href: link({ order: order_id }) }, order_id), element("small", {}, `${account} · ${shipment_id}`)),
    element("td", {}, dayName(day)),
    element("td", { class: "number" }, cost ? money(cost.amount, cost.currency) : "Unknown")));
  return card("Refunds still owed",
    element("p", { id: "owed" }, labels ? `For ${counted(labels, "voided label")}, whenever bought: ${sums.filter(Boolean).join(" and ")}.` : "No refund is pending."),
    rows.length > 0 && element("table", {},
      element("thead", {}, element("tr", {}, element("th", {}, "Order"), element("th", {}, "Bought"), element("th", { class: "number" }, "Cost"))),
      element("tbody", {}, ...rows)),
    labels > rows.length && element("p", { class: "quiet" }, `These are the oldest ${rows.length}. An export has each label's refund.`));
}
