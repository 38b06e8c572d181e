// How each account and store is doing: a sentence, beside a chart of its day.

import { element, shape } from "./dom.js";
import { storeButtons, storeVerdict } from "./stores.js";
import { clock, counted, sentence } from "./words.js";

/** @import { Account, Day, Overview, Status, Tone } from "./types.js" */

const BAR = { step: 7, width: 5, tallest: 32 };

/** @param {Status & Overview} service @param {boolean} isOld @returns {HTMLElement[]} */
export function health({ accounts, stores, days, quote_breaker_open, webhooks, manifests }, isOld) {
  const cards = accounts.map((account) => {
    const day = days[account.name];
    const [tone, text] = verdict(account, day);
    const waiting = account.open_orders ? ` ${counted(account.open_orders, "order")} waiting.` : "";
    return card(isOld ? "idle" : tone, account.name, `${isOld ? "When last heard from: " : ""}${text}${waiting}${whereTo(account)}`, day && chart(day));
  });
  for (const store of stores) {
    const [tone, text] = storeVerdict(store);
    cards.push(card(isOld ? "idle" : tone, store.name, `${isOld ? "When last heard from: " : ""}${text}`, storeButtons(store)));
  }
  if (quote_breaker_open) cards.push(card("bad", "Checkout", "Quotes from a carrier keep failing, so they are paused."));
  if (webhooks?.state === "failing") cards.push(card("bad", "Webhooks", `The shop is not hearing the news. ${sentence(webhooks.reason)}`));
  if (manifests.unknown) cards.push(card("doubt", "End of day", `The carrier may or may not have made ${counted(manifests.unknown, "manifest")}. Open “End of day”.`));
  return cards;
}

/** @param {Account} account @returns {string} */
function whereTo({ mode, host }) {
  if (!host) return "";
  if (mode === "test") return ` Test mode at ${host}: its labels are not real.`;
  return mode === "live" ? ` Live at ${host}.` : ` Its calls go to ${host}.`;
}

/** @param {Tone} tone @param {string} name @param {string} text @param {HTMLElement} [figure] @returns {HTMLElement} */
function card(tone, name, text, figure) {
  return element("div", { class: `card account ${tone}` }, element("p", {}, element("strong", {}, name), text), figure);
}

/** A breaker that has not opened proves nothing, so only a purchase counts as good news.
 * @param {Account} account @param {Day | undefined} day @returns {[Tone, string]} */
function verdict({ state, reason, open_orders }, day) {
  if (state !== "ok") return [state === "rate_limited" ? "doubt" : "bad", sentence(reason)];
  const [bought, failed] = [day?.last_purchase_at, day?.last_failure_at];
  if (failed && (!bought || failed > bought)) {
    const before = bought ? `The last purchase was at ${clock(bought)}.` : "Nothing has been bought in 24 hours.";
    return [open_orders ? "bad" : "doubt", `The latest attempt, at ${clock(failed)}, failed. ${before} ${sentence(reason)}`.trim()];
  }
  if (reason) return ["doubt", sentence(reason)];
  return bought ? ["good", `The last purchase went through at ${clock(bought)}.`] : ["idle", "Nothing has been bought in 24 hours."];
}

/** @param {Day} day @returns {HTMLElement} */
function chart({ since, purchases, failures }) {
  const most = Math.max(1, ...purchases.map((count, hour) => count + failures[hour]));
  /** One failure among a thousand purchases must still show. @type {(count: number) => number} */
  const height = (count) => count && Math.max(2, (count / most) * (BAR.tallest - 2));
  const bars = purchases.map((bought, hour) => {
    /** @type {(tone: string, bottom: number, size: number) => SVGElement} */
    const bar = (tone, bottom, size) =>
      shape("rect", { class: tone, x: `${hour * BAR.step}`, width: `${BAR.width}`, y: `${BAR.tallest - bottom - size}`, height: `${size}` });
    const title = `From ${clock(Date.parse(since) + hour * 3_600_000)}: ${bought} bought, ${failures[hour]} failed`;
    return shape("g", {}, shape("title", {}, title), bar("floor", 0, 1), bar("good", 0, height(bought)), bar("bad", height(bought), height(failures[hour])));
  });
  /** @type {(counts: number[]) => string} */
  const total = (counts) => counts.reduce((sum, count) => sum + count, 0).toLocaleString();
  const viewBox = `0 0 ${purchases.length * BAR.step} ${BAR.tallest}`;
  return element("figure", {},
    shape("svg", { viewBox, preserveAspectRatio: "none", role: "img", "aria-label": "Purchases and failures in each of the last 24 hours" }, ...bars),
    element("figcaption", {}, "24 h: ",
      element("span", { class: "good" }, `${total(purchases)} bought`), ", ",
      element("span", { class: failures.some(Boolean) && "bad" }, `${total(failures)} failed`)));
}
