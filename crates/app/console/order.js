// The open order: where it stands, what can be done, its facts and its timeline.

import { VOID, actionsFor, isQuiet } from "./actions.js";
import * as api from "./api.js";
import { buyDrafts } from "./buying.js";
import { confirm } from "./confirm.js";
import { Dialog, tellFailure } from "./dialog.js";
import { button, draw, element } from "./dom.js";
import { correct, editDraft, reship } from "./entry.js";
import { DISCARD, badge, explanations } from "./explain.js";
import { deliberateButton } from "./keys.js";
import { hasLabels, showLabel, showLabels, showPapers } from "./labels.js";
import { link } from "./place.js";
import { canReturn, startReturn } from "./returns.js";
import { cannotVoid, journeys, may, order, refresh, service } from "./session.js";
import { journeySection } from "./tracking.js";
import { address, clock, cost, counted, join, sentence, time } from "./words.js";

/** @import { Child } from "./dom.js" */
/** @import { Place } from "./place.js" */
/** @import { Attempt, Fields, Shipment, Tone } from "./types.js" */

/** @param {Place} place @returns {void} */
export function drawOrder(place) {
  const { value: shipment, problem } = order;
  const offered = shipment && [service.value?.token, actionsFor([shipment]).map(({ name }) => name), isQuiet(shipment), canReturn(shipment)];
  draw("order", [place, shipment, problem?.message, offered, journeys.value], () => place.order ? [
    element("div", { class: "head" },
      element("h1", {}, place.order), shipment && badge(shipment),
      element("a", { id: "close-order", href: link({ order: "" }), "aria-keyshortcuts": "Escape" }, "Close")),
    ...(shipment ? sections(shipment) : [element("p", { class: "quiet" }, problem ? sentence(problem.message) : "Loading…")]),
  ] : []);
}

/** @param {Shipment} shipment @returns {Child[]} */
function sections(shipment) {
  /** @type {(reason: string) => Promise<void>} */
  const dismiss = (reason) => api.act(shipment, "dismiss", { reasons: [reason] }).catch(tellFailure).then(refresh);
  return [
    ...explanations(shipment).map(({ tone, what, why, said, next, dismissible }) => element("div", { class: `callout ${tone}` },
      element("p", {}, element("strong", {}, what), " ", why),
      said && element("samp", {}, said),
      next && element("p", {}, next),
      dismissible && element("div", {}, deliberateButton("Dismiss", () => dismiss(dismissible), { id: `dismiss-${dismissible}` })))),
    element("div", { class: "buttons" }, ...buttons(shipment)),
    adviceWithoutVoid(shipment),
    facts(shipment),
    ...journeySection(shipment),
    ...labels(shipment),
    element("h2", {}, "Timeline"),
    timeline(shipment),
  ];
}

/** It stands in for the button that voids, unless a reason for attention has said the same. @param {Shipment} shipment @returns {Child} */
function adviceWithoutVoid({ state, account, attention, tracking }) {
  const isUnused = state === "shipped" && (tracking?.status ?? "pre_transit") === "pre_transit";
  const isSaid = attention.some((reason) => ["unwanted", "booked_twice", "no_label"].includes(reason));
  return isUnused && !isSaid && may("ship") && cannotVoid(account)
    && element("p", { id: "no-void", class: "quiet" }, `The account ${account} cannot void. If this label is not wanted, ${DISCARD}`);
}

/** The likeliest comes first. @param {Shipment} shipment @returns {HTMLElement[]} */
function buttons(shipment) {
  const { state, duplicate_shipment_ids: duplicates } = shipment;
  /** @type {([string, () => void] | false)[]} */
  const offers = [
    hasLabels(shipment) && ["Print", () => showLabels([shipment.order_id])],
    may("ship") && state === "draft" && ["Buy", () => buyDrafts([shipment])],
    may("ship") && state === "draft" && ["Edit", () => editDraft(shipment)],
    state === "draft" && ["Packing slip", () => showPapers("slips", [shipment.order_id])],
    may("operate") && ["rejected", "failed", "cancelled"].includes(state) && ["Correct and retry", () => correct(shipment)],
    may("operate") && VOID.fits(shipment) && !duplicates.length && !shipment.replacement && (shipment.tracking?.status ?? "pre_transit") === "pre_transit" && ["Void and ship again", () => reship(shipment)],
    canReturn(shipment) && ["Return", () => startReturn(shipment)],
  ];
  for (const action of actionsFor([shipment])) offers.push([action.name, () => confirm(new Dialog(action.name), action, [shipment])]);
  return offers.flatMap((offer) => (offer ? [button(`${offer[0]}…`, offer[1], {
    id: `do-${offer[0].replaceAll(" ", "-")}`,
    class: (offer[0] === "Print" || offer[0] === (state === "rejected" ? "Correct and retry" : state === "failed" && "Retry")) && "primary",
  })] : []));
}

/** @param {Shipment} shipment @returns {HTMLElement} */
function facts(shipment) {
  const { to, from, parcel, parent, label_url, store } = shipment;
  /** @type {[string, Child][]} */
  const rows = [
    [shipment.is_return ? "Return of" : "Follows", parent ? element("a", { id: "parent", href: link({ order: parent }) }, parent) : shipment.is_return && "No order here"],
    ["Store", store && element("span", {},
      store.url ? element("a", { href: store.url, rel: "noreferrer", target: "_blank" }, `Open it in ${store.name}`) : store.name,
      store.told_at && ` · told at ${clock(store.told_at)}`)],
    ["Tracking", shipment.tracking_number],
    ["Shipment", shipment.shipment_id],
    ["Cost", cost(shipment)],
    ["Printed", shipment.printed_at && clock(shipment.printed_at)],
    ["Duplicates", shipment.duplicate_shipment_ids.join(", ")],
    ["Voided", shipment.voided_shipment_ids.join(", ")],
    ["Refunds", shipment.refunds.map(({ shipment_id, state }) => `${shipment_id}: ${state}`).join("\n")],
    // A carrier's javascript: URL must stay text.
    ["Carrier's link", label_url && /^https?:\/\//i.test(label_url) ? element("a", { href: label_url, rel: "noreferrer", target: "_blank" }, label_url) : label_url],
    ["Method", shipment.method],
    ["Account", [shipment.account, shipment.service].filter(Boolean).join(" · ")],
    ["To", shipment.pruned ? "Erased" : address(to)],
    ["From", typeof from === "string" ? from : address(from)],
    ["Parcel", (shipment.parcels ?? (parcel ? [parcel] : [])).map(measures).join("\n")],
    ["Items", shipment.items?.map((item) => `${item.quantity} × ${item.description}${item.value === undefined ? "" : ` at ${item.value} ${item.currency ?? ""}`}`).join("\n")],
    ["Replacement", shipment.replacement && (lines(shipment.replacement) || "The same details")],
    ["Metadata", lines(shipment.metadata)],
    ["Options", lines(shipment.options)],
  ];
  return element("dl", {}, ...rows.flatMap(([name, value]) => (value ? [element("dt", {}, name), element("dd", {}, value)] : [])));
}

/** A line for each value of a JSON object. @param {unknown} value @param {string} [name] @returns {string} */
function lines(value, name = "") {
  if (value === null || typeof value !== "object") return name && `${name}: ${value === true ? "yes" : value === false ? "no" : value}`;
  return Object.entries(value).map(([key, inner]) => lines(inner, `${name} ${key.replaceAll("_", " ")}`.trim())).join("\n");
}

/** @param {Fields} parcel @returns {string} */
function measures(parcel) {
  const sides = join(parcel, ["length_cm", "width_cm", "height_cm"], " × ");
  return [parcel.grams && `${parcel.grams} g`, sides && `${sides} cm`, parcel.description].filter(Boolean).join(", ");
}

/** @param {Shipment} shipment @returns {HTMLElement[]} */
function labels({ order_id, labels }) {
  const rows = labels.map(({ tracking_number, content_type, is_form }, index) => element("li", {},
    content_type ? button(`Label ${index + 1}`, () => showLabel(order_id, index + 1), { id: `label-${index}`, class: "plain" }) : `Label ${index + 1}`,
    element("span", { class: "quiet" }, [is_form ? "Customs form" : tracking_number, content_type?.split("/")[1].toUpperCase() ?? "missing"].filter(Boolean).join(" · "))));
  return rows.length ? [element("h2", {}, "Labels"), element("ul", { class: "labels" }, ...rows)] : [];
}

/** @param {Shipment} shipment @returns {HTMLElement} */
function timeline({ created_at, actions, attempts, attempts_omitted }) {
  /** @type {{ at: string, summary: string, who?: string | null, tone?: Tone, said?: string | null }[]} */
  const events = [
    { at: created_at, summary: "Submitted." },
    ...actions.map(({ at, summary, by }) => ({ at, summary, who: by && `by ${by}` })),
    ...attempts.map((attempt) => ({ at: attempt.started_at, summary: attempt.summary, who: `via ${attempt.account}`, tone: toneOf(attempt), said: attempt.carrier_message })),
  ];
  events.sort((a, b) => Date.parse(a.at) - Date.parse(b.at)).reverse();
  return element("ol", { class: "timeline", reversed: true },
    ...events.map(({ at, summary, who, tone, said }) => element("li", { class: tone ?? "idle" },
      sentence(summary), said && element("samp", {}, said), element("small", {}, time(at, true), who && ` · ${who}`))),
    attempts_omitted > 0 && element("li", { class: "idle quiet" }, `${counted(attempts_omitted, "call")} from the middle are not kept.`));
}

/** @param {Attempt} attempt @returns {Tone} */
function toneOf(attempt) {
  if (attempt.class === null) return "busy";
  if (attempt.class === "success") return "good";
  return attempt.may_have_booked || attempt.class === "not_found" ? "doubt" : "bad";
}
