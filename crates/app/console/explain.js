// Where an order stands in plain words, and what a person should do next.

import { element } from "./dom.js";
import { cannotVoid, may, now } from "./session.js";
import { capital, clock, sentence } from "./words.js";

/** @import { Shipment, State, Tone } from "./types.js" */
/**
 * @typedef {object} Explanation
 * @property {Tone} tone
 * @property {string} what
 * @property {string} [why]
 * @property {string | null} [said] The carrier's own words.
 * @property {string} [next]
 * @property {string} [dismissible] The reason for attention that it explains, if the operator may dismiss that.
 */

/** @type {Record<State, Tone>} */
const TONES = { unknown: "doubt", rejected: "bad", failed: "bad", draft: "idle", queued: "busy", sending: "busy", shipped: "good", cancelled: "idle" };
/** The reasons that the role `ship` can deal with. The others need `operate`. */
const FOR_SHIPPERS = ["cannot_buy", "booked_twice", "void_unknown"];

/** What to do with a label whose account cannot void. */
export const DISCARD = "destroy every printed copy, so that no parcel leaves with it, and then choose “Mark as voided”. "
  + "Cancel it on the carrier's site too, if it offers that, and check that the next invoice leaves it out.";

/** @param {Shipment} shipment @returns {HTMLElement} */
export const badge = ({ state }) => element("span", { class: `badge ${TONES[state]}` }, capital(state));

/** A badge for each reason that says more than the state does. @param {Shipment} shipment @returns {HTMLElement[]} */
export const reasonBadges = ({ attention, state }) => attention.filter((reason) => reason !== state)
  .map((reason) => element("span", { class: "badge doubt" }, capital(reason.replaceAll("_", " "))));

/** What matters most. It is undefined for an order that shipped without trouble. @param {Shipment} shipment @returns {Explanation | undefined} */
export const explain = (shipment) => explanations(shipment).at(0);

/** Each reason for which it needs a person, the gravest first, and then what is under way. @param {Shipment} shipment @returns {Explanation[]} */
export function explanations(shipment) {
  const reasons = shipment.attention_notes.map(({ reason, what, next, can_dismiss }) => {
    const role = FOR_SHIPPERS.includes(reason) ? "ship" : "operate";
    /** @type {Explanation} */
    const told = { tone: /unknown|doubt|restored/.test(reason) ? "doubt" : "bad", what, next, ...particulars(shipment, reason, next) };
    return { ...told, next: may(role) ? told.next : `This needs someone with the role ${role}.`, dismissible: can_dismiss && may("operate") ? reason : undefined };
  });
  const progress = reasons.length && shipment.state !== "shipped" ? null : underWay(shipment);
  return progress ? [...reasons, progress] : reasons;
}

/** What the service's words for a reason leave out. @param {Shipment} shipment @param {string} reason @param {string} next @returns {Partial<Explanation>} */
function particulars(shipment, reason, next) {
  const { account, quiet_at } = shipment;
  const last = shipment.attempts.findLast((attempt) => attempt.class !== null);
  const why = sentence(shipment.reason?.split("; the carrier may have")[0]);
  /** The service's advice is for an account that can void. @type {(advice: string) => string} */
  const orElse = (advice) => (cannotVoid(account) ? `The account ${account} cannot void. ${advice}` : next);
  switch (reason) {
    case "unknown":
    case "in_doubt": {
      const wait = quiet_at && Date.parse(quiet_at) > now() ? ` It can be recorded as not shipped only from ${clock(quiet_at, true)}.` : "";
      return { why, next: `${next} It went through the account ${account}.${wait}` };
    }
    case "rejected":
      return last?.status === 401 || last?.status === 403
        ? { what: "The carrier refused the account, not the order.", why, said: last.carrier_message, next: "Have the account's credentials mended, then retry." }
        : { why, said: last?.carrier_message };
    case "failed":
      return { why };
    case "cannot_buy":
      return { why: sentence(shipment.problem?.detail) };
    case "booked_twice":
      return { why: `The extra shipment is ${shipment.duplicate_shipment_ids.join(", ")}.`, next: orElse(`For the extra label, ${DISCARD}`) };
    case "unwanted":
      return { next: orElse(`Dismiss this if the parcel should go as it is addressed. If the label is not wanted, ${DISCARD}`) };
    case "void_unknown":
    case "void_refused":
      return { why: sentence(shipment.void?.reason) };
    case "no_label":
      return {
        why: sentence(shipment.label_problem),
        next: orElse("If the carrier's site has the label, print it there and dismiss this. If not, choose “Mark as voided”, and retry the order to buy another."),
      };
    default:
      return {};
  }
}

/** @param {Shipment} shipment @returns {Explanation | null} */
function underWay(shipment) {
  const { state, in_doubt, next_attempt_at, void: voiding } = shipment;
  if (state === "draft") return { tone: "idle", what: "Nothing has been bought yet.", why: sentence(shipment.problem?.detail) };
  if (state === "cancelled") return { tone: "idle", what: "It will not ship unless it is retried.", why: sentence(shipment.reason) };
  if (voiding?.state === "pending") {
    const then = shipment.replacement ? " A new label is bought once that is done." : "";
    return { tone: voiding.reason ? "doubt" : "busy", what: `The carrier is being asked to void ${voiding.shipment_id}.${then}`, why: sentence(voiding.reason) };
  }
  if (state === "shipped") {
    return shipment.label_problem && !shipment.attention.includes("no_label") ? { tone: "doubt", what: "It is booked, but a label is missing.", why: sentence(shipment.label_problem) } : null;
  }
  const turn = next_attempt_at ? `It is due at ${clock(next_attempt_at, true)}.` : "The carrier is being asked now.";
  if (in_doubt) return { tone: "doubt", what: "An attempt may have booked it, and shiponce is finding out.", why: turn };
  const last = shipment.attempts.findLast((attempt) => attempt.class !== null);
  const isAgain = last && last.started_at > (shipment.actions.at(-1)?.at ?? "") && last.class !== "success";
  return isAgain ? { tone: "busy", what: "It has not gone through yet.", why: `${last.summary} ${turn}` } : { tone: "busy", what: turn };
}
