// The charts of spending. Each has its figures as text too, and no two currencies share a scale.

import { element, shape } from "./dom.js";
import { counted } from "./words.js";

/** @import { Total } from "./types.js" */

const CHART = { step: 10, width: 8, tallest: 100, mark: 4 };

/** An exact decimal, with its digits grouped. @param {string} amount @param {string} currency @returns {string} */
export function money(amount, currency) {
  const decimals = amount.split(".")[1]?.length ?? 0;
  // Given as text, the amount does not pass through a float.
  const exact = /** @type {number} */ (/** @type {unknown} */ (amount));
  return `${new Intl.NumberFormat(undefined, { minimumFractionDigits: decimals }).format(exact)} ${currency}`;
}

/** @param {string} day @returns {string} */
export const dayName = (day) => new Date(day).toLocaleDateString(undefined, { dateStyle: "medium", timeZone: "UTC" });

/** @param {string} currency @param {string[]} everyDay @param {(Total & { day: string })[]} days Those with a purchase. @returns {HTMLElement} */
export function dayChart(currency, everyDay, days) {
  const known = new Map(days.map(({ day, amounts, unknown_cost }) => [day, { unknown_cost, sum: amounts.find((it) => it.currency === currency) }]));
  const sums = [...known].flatMap(([day, { sum }]) => (sum ? [{ ...sum, day }] : []));
  const dearest = sums.reduce((most, sum) => (Number(sum.cost) > Number(most.cost) ? sum : most));
  /** One cheap label beside a busy day must still show. @type {(amount: string | undefined) => number} */
  const height = (amount) => (Number(amount ?? 0) > 0 ? Math.max(1, (Number(amount) / Number(dearest.cost)) * CHART.tallest) : 0);
  const bars = everyDay.map((day, index) => {
    const { sum, unknown_cost = 0 } = known.get(day) ?? {};
    /** @type {(kind: string, y: number, size: number) => SVGElement | false} */
    const bar = (kind, y, size) => size > 0 && shape("rect", { class: kind, x: `${index * CHART.step + 1}`, width: `${CHART.width}`, y: `${y}`, height: `${size}` });
    const facts = [
      sum ? `${money(sum.net, currency)} for ${counted(sum.labels, "label")}` : `nothing in ${currency}`,
      sum && Number(sum.refunded) > 0 && `after ${money(sum.refunded, currency)} refunded`,
      unknown_cost > 0 && `${counted(unknown_cost, "label")} of unknown cost`,
    ];
    const [whole, net] = [height(sum?.cost), height(sum?.net)];
    return shape("g", {}, shape("title", {}, `${dayName(day)}: ${facts.filter(Boolean).join(", ")}`),
      bar("column", 0, CHART.tallest), bar("floor", CHART.tallest - 1, 1),
      bar("refunded", CHART.tallest - whole, whole - net), bar("net", CHART.tallest - net, net),
      bar("unpriced", CHART.tallest + 2, unknown_cost && CHART.mark));
  });
  const [first, last] = [dayName(everyDay[0]), dayName(everyDay[everyDay.length - 1])];
  const peak = `${money(dearest.cost, currency)} on ${dayName(dearest.day)}`;
  const label = `Cost in ${currency} of each day from ${first} to ${last}. The most was ${peak}. “Each day's figures” below has them all.`;
  /** @type {(kind: string, text: string) => HTMLElement} */
  const key = (kind, text) => element("span", { class: `key ${kind}` }, text);
  return element("figure", { class: "card days" },
    element("figcaption", {}, element("h2", {}, `By day, in ${currency}`),
      key("net", "Spent"), key("refunded", "Refunded"), days.some((it) => it.unknown_cost > 0) && key("unpriced", "Has labels of unknown cost")),
    element("small", {}, `The tallest bar is ${peak}.`),
    shape("svg", { viewBox: `0 0 ${everyDay.length * CHART.step} ${CHART.tallest + 2 + CHART.mark}`, preserveAspectRatio: "none", role: "img", "aria-label": label }, ...bars),
    element("small", { class: "ends" }, element("span", {}, first), element("span", {}, last)));
}

/** A table with a row for each total and currency, and one for each total's labels of unknown cost.
 * @param {string} heading @param {(Total & { name: string })[]} totals @param {boolean} isRanked Whether the dearest comes first. @returns {HTMLElement} */
export function breakdown(heading, totals, isRanked) {
  const lines = totals.flatMap(({ name, amounts, unknown_cost }) => [
    ...amounts.map(({ labels, net, currency }) => ({ name, labels, currency, net: Number(net), text: money(net, currency) })),
    ...(unknown_cost ? [{ name, labels: unknown_cost, currency: "", net: 0, text: "Unknown" }] : []),
  ]);
  if (isRanked) lines.sort((a, b) => Number(!a.currency) - Number(!b.currency) || a.currency.localeCompare(b.currency) || b.net - a.net);
  const most = new Map(lines.toSorted((a, b) => a.net - b.net).map(({ currency, net }) => [currency, net]));
  const rows = lines.map(({ name, labels, currency, net, text }) => element("tr", {},
    element("th", { scope: "row" }, name,
      net > 0 && shape("svg", { viewBox: "0 0 100 1", preserveAspectRatio: "none", "aria-hidden": "true" },
        shape("rect", { class: "net", width: `${Math.max(0.5, (100 * net) / (most.get(currency) ?? net))}`, height: "1" }))),
    element("td", { class: "number" }, labels.toLocaleString()),
    element("td", { class: currency ? "number" : "number toned doubt" }, text)));
  return element("table", { class: "breakdown" },
    element("thead", {}, element("tr", {}, element("th", { scope: "col" }, heading),
      element("th", { scope: "col", class: "number" }, "Labels"), element("th", { scope: "col", class: "number" }, "Spent"))),
    element("tbody", {}, ...rows));
}
