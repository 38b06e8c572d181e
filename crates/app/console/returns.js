// Buys a label with which the customer sends an order back, and hands it over to be sent to them.

import * as api from "./api.js";
import { Dialog } from "./dialog.js";
import { button, element, save } from "./dom.js";
import { explanations } from "./explain.js";
import { ITEM, PARCEL, groups } from "./fields.js";
import { blame } from "./form.js";
import { hasLabels, load, sheet } from "./labels.js";
import { go } from "./place.js";
import { may, refresh, service } from "./session.js";
import { address, cost, join, sentence } from "./words.js";

/** @import { Shipment } from "./types.js" */

/** @param {Shipment} order @returns {boolean} */
export const canReturn = ({ state, is_return, pruned, account }) =>
  may("ship") && state === "shipped" && !is_return && !pruned && Boolean(service.value?.accounts.find(({ name }) => name === account)?.can_return);

/** A return that the order already has is shown first, so that a second is bought only on purpose. @param {Shipment} order @returns {void} */
export function startReturn(order) {
  const dialog = new Dialog(`Return of ${order.order_id}`, "wide");
  load(dialog, async () => {
    const { shipments: children } = await api.list({ parent: order.order_id, limit: "100" });
    const ids = Array.from({ length: children.length + 1 }, (_, n) => `${order.order_id}-return${n ? `-${n + 1}` : ""}`);
    const another = () => ask(dialog, order, ids.find((id) => children.every(({ order_id }) => order_id !== id)) ?? "");
    const latest = children.find(({ is_return, state }) => is_return && !["cancelled", "rejected", "failed"].includes(state));
    if (latest) await follow(dialog, latest, button("Buy another", another));
    else another();
  });
}

/** @param {Dialog} dialog @param {Shipment} order @param {string} freeId @returns {void} */
function ask(dialog, order, freeId) {
  const id = element("input", { name: "order_id", required: true, autocomplete: "off", value: freeId });
  const code = element("input", { name: "service", autocomplete: "off", placeholder: "The usual" });
  const parcels = groups("Parcel", "parcels", PARCEL, order.parcels ?? [order.parcel ?? {}]);
  const items = groups("Item", "items", ITEM, order.items ?? []);
  const form = element("div", {}, parcels.node, items.node);
  const run = async () => {
    const boxes = parcels.read();
    const packing = !parcels.isEdited() ? { parcel: order.parcel, parcels: order.parcels, box: order.box } : boxes.length > 1 ? { parcels: boxes } : { parcel: boxes[0] };
    const { shipment } = await api.submit({
      order_id: id.value.trim(), parent: order.order_id, is_return: true, account: order.account, service: code.value.trim(),
      ...packing, items: items.isEdited() ? items.read() : order.items,
    }).catch((error) => blame(form, error));
    refresh();
    await follow(dialog, shipment);
  };
  dialog.show([
    element("p", {}, `From ${address(order.to).replaceAll("\n", ", ") || "the customer"}, back to where it was sent from, through the account ${order.account}.`),
    element("div", { class: "fields" },
      element("label", { class: "half" }, "The return's order id", id), element("label", { class: "half" }, "Carrier's service code", code)),
    form,
  ], { dismiss: "Back", submit: { label: "Buy the return label", run } });
}

/** Waits for the label, or for the reason that there is none. The purchase goes on if the dialog is closed.
 * @param {Dialog} dialog @param {Shipment} first @param {HTMLElement} [another] @returns {Promise<void>} */
async function follow(dialog, first, another) {
  let seen = first;
  const open = button(`Open ${seen.order_id}`, () => go({ order: seen.order_id }));
  const news = element("p", { role: "status" });
  dialog.show([element("progress", { "aria-label": "Buying" }), news], { more: [open] });
  while (dialog.isOpen && isComing(seen)) {
    news.textContent = sentence(seen.reason) || "Buying the label…";
    await new Promise((resolve) => setTimeout(resolve, 500));
    seen = await api.show(seen.order_id);
  }
  if (!hasLabels(seen)) {
    const why = explanations(seen).map(({ tone, what, why, said }) =>
      element("div", { class: `callout ${tone}` }, element("p", {}, element("strong", {}, what), " ", why), said && element("samp", {}, said)));
    return dialog.show([element("p", {}, `${seen.order_id} is ${seen.state}, and has no label to send.`), ...why], { more: [another, open] });
  }
  const file = await api.labels([seen.order_id], "all", false);
  const customer = typeof seen.from === "string" ? seen.from : join(seen.from, ["name", "email"]);
  dialog.show([
    element("div", { class: "callout good", role: "status" },
      element("strong", {}, `Send this label to ${customer || "the customer"}.`),
      element("p", {}, [seen.order_id, seen.tracking_number, cost(seen)].filter(Boolean).join(" · "))),
    sheet(dialog, file),
  ], { more: [another, open], submit: { label: "Download", isHarmless: true, run: async () => save(file, file.name) } });
}

/** A label that is only a link so far is about to be fetched. @param {Shipment} order @returns {boolean} */
const isComing = (order) =>
  ["queued", "sending"].includes(order.state) || (order.state === "shipped" && order.labels.length > 0 && !order.label_problem && !hasLabels(order));
