// The end of the day: what is still to print, each account's manifest, and the forms for the driver.

import * as api from "./api.js";
import { Dialog } from "./dialog.js";
import { button, element } from "./dom.js";
import { deliberateButton } from "./keys.js";
import { load } from "./labels.js";
import { link } from "./place.js";
import { printOrSave } from "./print.js";
import { may, refresh } from "./session.js";
import { address, capital, clock, counted, sentence, some } from "./words.js";

/** @import { Child } from "./dom.js" */
/** @import { AccountDay, Manifest, Tone } from "./types.js" */

/** @type {Record<Manifest["state"], [Tone, string]>} */
const STATES = {
  pending: ["busy", "The carrier is making it."],
  done: ["good", "It is made."],
  refused: ["bad", "It was not made, so its labels can go on another."],
  unknown: ["doubt", "The carrier may have made it. Check there, and say which it is. Until then its labels go on no other."],
};
/** How long a settled manifest stays in the view, in milliseconds. */
const RECENT = 20 * 3_600_000;

/** @returns {void} */
export function endOfDay() {
  const dialog = new Dialog("End of day", "wide");
  let [shown, isPending] = ["", false];
  const update = async () => {
    // This is read first, so that the others show what became of any manifest that it no longer calls pending.
    const latest = await api.manifests({});
    const [{ accounts }, unknown, unprinted] = await Promise.all([api.endOfDay(), api.manifests({ state: "unknown" }), api.count({ printed: "false" })]);
    const doubted = new Set(unknown.manifests.map(({ id }) => id));
    const recent = latest.manifests.filter(({ id, state, created_at }) => state !== "unknown" && !doubted.has(id) && Date.now() - Date.parse(created_at) < RECENT);
    const [manifests, data] = [[...unknown.manifests, ...recent], JSON.stringify([accounts, latest, unknown, unprinted])];
    isPending = latest.manifests.some(({ state }) => state === "pending");
    if (data === shown) return;
    shown = data;
    dialog.show([
      unprinted.count > 0 && element("p", { class: "callout doubt" }, `${counted(unprinted.count, "order")} bought and not printed. `,
        element("a", { href: link({ state: "not_printed", q: "", ids: "", account: "", since: "", order: "" }) }, "See them")),
      ...accounts.map((day) => section(day, manifests.filter(({ account }) => account === day.account), act)),
    ]);
  };
  /** @type {Act} */
  const act = (work) => () => dialog.attempt(() => work().finally(update).then(refresh));
  const timer = setInterval(() => isPending && update().catch(() => {}), 1000);
  dialog.afterClose(() => clearInterval(timer));
  load(dialog, update);
}

/** @typedef {(work: () => Promise<unknown>) => () => void} Act Makes a button's handler, which draws the view again afterwards. */

/** @param {AccountDay} day @param {Manifest[]} manifests @param {Act} act @returns {HTMLElement} */
function section({ account, note, closes, held_back, missed, later }, manifests, act) {
  return element("section", { class: "day", "aria-label": account },
    element("h3", {}, account),
    !closes.length && element("p", { class: "quiet" }, note ? `Nothing to close: ${note}.` : "No label is waiting for a manifest."),
    ...closes.map(({ from, ship_date, order_ids }) => element("div", { class: "callout idle" },
      element("strong", {}, `${counted(order_ids.length, "label")} to hand over${origin(from)}, dated ${ship_date}.`),
      element("p", { class: "quiet" }, some(order_ids)),
      may("ship") && element("div", {}, deliberateButton("Close the day", act(() => api.closeDay(account, from, ship_date)), { class: "primary" })))),
    ...held_back.slice(0, 20).map(({ order_id, reason }) => element("p", { class: "callout doubt" }, `${order_id} is held back. ${sentence(reason)}`)),
    held_back.length > 20 && element("p", {}, `${held_back.length - 20} more are held back.`),
    missed.length > 0 && element("p", { class: "callout doubt" }, `${counted(missed.length, "label")} of earlier days went on no manifest: ${some(missed)}`),
    later > 0 && element("p", { class: "quiet" }, `${counted(later, "label")} with a later ship date.`),
    ...manifests.map((manifest) => card(manifest, act)));
}

/** @param {Manifest} manifest @param {Act} act @returns {HTMLElement} */
function card({ id, state, from, order_ids, left_out, forms, reason, carrier_message, created_at }, act) {
  const [tone, meaning] = STATES[state];
  /** @type {Child[]} */
  const buttons = [
    state !== "pending" && forms.some(({ problem }) => !problem) && button("Print the forms", act(() => api.manifestFile(id).then(printOrSave)), { class: "primary" }),
    ...(state === "unknown" && may("operate") ? [true, false] : []).map((made) =>
      deliberateButton(made ? "The carrier has it" : "The carrier does not have it", act(() => api.resolveManifest(id, made)))),
  ];
  return element("div", { class: `callout ${tone}` },
    element("p", {}, element("strong", {}, `${capital(state)} manifest of ${counted(order_ids.length, "label")}${origin(from)}, ${clock(created_at)}.`), ` ${meaning} ${sentence(reason)}`),
    carrier_message && element("samp", {}, carrier_message),
    state === "unknown" && element("p", {}, `${id}: ${some(order_ids)}`),
    left_out.length > 0 && element("p", {}, `The carrier left out ${some(left_out)}.`),
    ...forms.map(({ problem }, index) => problem && element("p", {}, `Form ${index + 1} is missing. ${sentence(problem)}`)),
    buttons.some(Boolean) && element("div", { class: "buttons" }, ...buttons));
}

/** @param {Manifest["from"]} from @returns {string} */
const origin = (from) => (from ? ` from ${typeof from === "string" ? from : address(from).replaceAll("\n", ", ")}` : "");
