// How each store is doing, and the two questions about one that only an operator can answer.

import * as api from "./api.js";
import { Dialog } from "./dialog.js";
import { button, element } from "./dom.js";
import { may, refresh } from "./session.js";
import { clock, counted, sentence } from "./words.js";

/** @import { Store, Tone } from "./types.js" */

/** @param {Store} store @returns {[Tone, string]} */
export function storeVerdict({ state, reason, host, last_read_at, orders_to_read, orders_to_tell, is_written }) {
  const parts = [
    state === "connecting" && `Connecting to ${host}.`,
    state === "first_read" && `Listing the open orders at ${host}.`,
    sentence(reason),
    last_read_at && `Orders were last read from ${host} at ${clock(last_read_at)}.`,
    orders_to_read > 0 && `${counted(orders_to_read, "order")} still to be read.`,
    orders_to_tell > 0 && `${counted(orders_to_tell, "order")} still to be marked as shipped.`,
    !is_written && "It is only read, because the labels are tests.",
  ];
  const tone = state === "ok" ? (reason ? "doubt" : "good") : state === "connecting" || state === "first_read" ? "idle" : "bad";
  return [tone, parts.filter(Boolean).join(" ")];
}

/** @param {Store} store @returns {HTMLElement | undefined} */
export function storeButtons({ name, state, host }) {
  /** @type {(label: string, risk: string, act: () => Promise<unknown>) => HTMLElement} */
  const asking = (label, risk, act) => button(`${label}…`, () => {
    const dialog = new Dialog(`${name}: ${label}`);
    const run = async () => {
      await act();
      dialog.close();
      refresh();
    };
    dialog.show([element("p", { class: "callout doubt" }, risk)], { dismiss: "Back", submit: { label, isRisky: true, run } });
  }, { id: `store-${name}-${label.replaceAll(" ", "-")}` });

  const buttons = state === "restored" ? [
    asking("Resume the stores", "Confirm only if no other copy of this database is running. Two copies would each buy a label for every order.", api.resumeStores),
  ] : state === "changed" ? [
    asking("It is the same store", `Confirm only if ${host} has the same orders as before. Otherwise tracking numbers would go to the wrong customers.`, () => api.identifyStore(name, true)),
    asking("It is another store", `The open orders at ${host} then arrive as new drafts, and the old store's orders are no longer bought.`, () => api.identifyStore(name, false)),
  ] : [];
  return buttons.length && may("operate") ? element("div", { class: "buttons" }, ...buttons) : undefined;
}
