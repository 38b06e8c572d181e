// What an operator can do to orders, one or many, and what could go wrong.

import { element, options } from "./dom.js";
import { canVoid, may, now } from "./session.js";

/** @import { Role, Shipment } from "./types.js" */
/**
 * @typedef {object} Action
 * @property {string} name
 * @property {Role} role The least that may do it.
 * @property {"retry" | "resolve" | "cancel" | "void"} route
 * @property {(shipment: Shipment) => boolean} fits
 * @property {(subject: string) => string} title
 * @property {string} risk
 * @property {boolean} [isRisky] Whether a mistake cannot be undone.
 * @property {(shipment: Shipment, isOneOfMany: boolean) => Question} [ask] What the operator must say about each order.
 * @property {(after: Shipment) => string} outcome
 */
/** @typedef {{ node: HTMLElement, body: () => object, isAnswered?: () => boolean }} Question An order whose question is not answered is left out. */

/** @type {Action} */
export const RETRY = {
  name: "Retry",
  role: "operate",
  route: "retry",
  fits: ({ state, pruned }) => ["rejected", "failed", "cancelled"].includes(state) && !pruned,
  title: (subject) => `Retry ${subject}`,
  risk: "The carrier will be asked to book a shipment, and will charge for it. An order that was sent some other way meanwhile will ship twice.",
  outcome: () => "Queued again.",
};

/** @type {Action} */
export const VOID = {
  name: "Void",
  role: "ship",
  route: "void",
  fits: (shipment) => shipment.state === "shipped" && shipment.void?.state !== "pending" && canVoid(shipment.account),
  title: (subject) => `Void a shipment of ${subject}`,
  risk: "A voided label must not be used. Once the carrier agrees, an order with no other shipment is cancelled.",
  isRisky: true,
  ask: whichShipment,
  outcome: () => "The carrier is being asked to void it.",
};

/** @type {Action[]} */
const ACTIONS = [
  RETRY,
  {
    name: "It shipped",
    role: "operate",
    route: "resolve",
    fits: (shipment) => needsResolving(shipment) || ["failed", "cancelled"].includes(shipment.state),
    title: (subject) => `Record ${subject} as shipped`,
    risk: "Copy the id from the carrier's own records. If the carrier does not really have the shipment, the order will never be sent.",
    ask: (_, isOneOfMany) => {
      const id = element("input", { name: "shipment_id", required: !isOneOfMany, autocomplete: "off" });
      const tracking = element("input", { name: "tracking_number", autocomplete: "off" });
      return {
        node: element("div", { class: "fields" }, element("label", { class: "half" }, "Shipment id", id), element("label", { class: "half" }, "Tracking number, if any", tracking)),
        body: () => ({ shipment_id: id.value, tracking_number: tracking.value }),
        isAnswered: () => id.value.trim() !== "",
      };
    },
    outcome: ({ shipment_id }) => `Recorded as shipment ${shipment_id}.`,
  },
  {
    name: "It did not ship",
    role: "operate",
    route: "resolve",
    fits: (shipment) => needsResolving(shipment) && isQuiet(shipment),
    title: (subject) => `Record ${subject} as not shipped`,
    risk: "Such an order can then be retried. If the carrier did book it, a retry will ship it twice.",
    isRisky: true,
    ask: ({ order_id, account }) => ({
      node: element("label", { class: "check" },
        element("input", { type: "checkbox", name: "checked", required: true }),
        `I looked for ${order_id} at the carrier (account ${account}), and it is not there`),
      body: () => ({ not_shipped: true }),
    }),
    outcome: ({ state }) => `Recorded as not shipped. It is now ${state}.`,
  },
  VOID,
  {
    name: "Mark as voided",
    role: "ship",
    route: "void",
    fits: (shipment) => shipment.state === "shipped" && (!canVoid(shipment.account) || shipment.void !== null || shipment.duplicate_shipment_ids.length > 0),
    title: (subject) => `Mark a shipment of ${subject} as voided`,
    risk: "This calls nobody. Do it only once the carrier's own records show the shipment as void, or, if the carrier has no void, once every copy "
      + "of the label is destroyed. Otherwise a retry will ship the order twice.",
    isRisky: true,
    ask: (shipment) => {
      const { node, body } = whichShipment(shipment);
      return { node, body: () => ({ ...body(), already_voided: true }) };
    },
    outcome: () => "Marked as voided.",
  },
  {
    name: "Do not ship again",
    role: "ship",
    route: "cancel",
    fits: ({ replacement }) => replacement !== null,
    title: (subject) => `Drop the replacement of ${subject}`,
    risk: "The void goes on, and no new label is bought. The order then ends cancelled.",
    outcome: () => "No new label will be bought.",
  },
  {
    name: "Cancel",
    role: "ship",
    route: "cancel",
    fits: ({ state }) => ["draft", "queued", "rejected", "failed"].includes(state),
    title: (subject) => `Cancel ${subject}`,
    risk: "A cancelled order does not ship unless it is retried. One that an attempt may have booked becomes unknown, and must be checked.",
    isRisky: true,
    outcome: ({ state }) => (state === "unknown" ? "Withdrawn, but an attempt may have booked it. It is now unknown." : "Cancelled."),
  },
];

/** Those that the token may do to at least one of these orders. @param {Shipment[]} shipments @returns {Action[]} */
export const actionsFor = (shipments) => ACTIONS.filter(({ role, fits }) => may(role) && shipments.some(fits));

/** @param {Shipment} shipment @returns {boolean} */
const needsResolving = ({ state, attention }) => state === "unknown" || attention.includes("in_doubt");

/** Whether the carrier can no longer be working on its last request. `now` lags a little, so the order's last change may be later.
 * @param {Shipment} shipment @returns {boolean} */
export const isQuiet = ({ quiet_at, updated_at }) => !quiet_at || Date.parse(quiet_at) <= Math.max(now(), Date.parse(updated_at));

/** A duplicate is offered before the order's own shipment. @param {Shipment} shipment @returns {Question} */
function whichShipment({ shipment_id, duplicate_shipment_ids: duplicates, void: voiding }) {
  if (!duplicates.length) return { node: element("span", {}, `Shipment ${shipment_id}`), body: () => ({ shipment_id }) };
  /** @type {[string, string][]} */
  const choices = duplicates.map((id) => [id, `${id}, the extra one`]);
  choices.push([shipment_id ?? "", `${shipment_id}, the order's own`]);
  const select = element("select", { name: "shipment_id" }, ...options(choices));
  if (voiding && voiding.state !== "done") select.value = voiding.shipment_id;
  return { node: element("label", {}, "Shipment", select), body: () => ({ shipment_id: select.value }) };
}
