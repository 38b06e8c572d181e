// The fields of an order, for a new one, a draft or a correction. It gives back only the parts that were edited.

import { Problem } from "./api.js";
import { element, options } from "./dom.js";
import { ADDRESS, ITEM, PARCEL, group, groups } from "./fields.js";
import { service } from "./session.js";

/** @import { Shipment } from "./types.js" */

/**
 * @typedef {object} Form
 * @property {HTMLElement} node
 * @property {<T>(send: (body: object) => Promise<T>) => Promise<T>} send Sends the edits. If they are refused, it marks the field at fault.
 */

/** @param {Shipment} [current] @returns {Form} */
export function orderForm(current) {
  const to = group("Recipient", "to", ADDRESS, current?.to ?? {});
  const parcels = groups("Parcel", "parcels", PARCEL, current?.parcels ?? [current?.parcel ?? {}]);
  const items = groups("Item", "items", ITEM, current?.items ?? []);
  const [way, from] = [wayOf(current), originOf(current)];
  const node = element("div", {}, to.node, parcels.node, items.node, way.node, from.node);
  const body = () => {
    const boxes = parcels.read();
    return {
      ...(to.isEdited() && { to: to.read() }),
      ...(parcels.isEdited() && (boxes.length > 1 || current?.parcels ? { parcels: boxes } : { parcel: boxes[0] ?? emptied(current?.parcel) })),
      ...(items.isEdited() && { items: items.read() }),
      ...way.read(),
      ...from.read(),
    };
  };
  return { node, send: async (send) => (async () => send(body()))().catch((error) => blame(node, error)) };
}

/** @param {object | null} [fields] @returns {object} */
const emptied = (fields) => Object.fromEntries(Object.keys(fields ?? {}).map((name) => [name, null]));

/** Marks the field that a refusal names, and passes the refusal on. @param {HTMLElement} form @param {unknown} error @returns {never} */
export function blame(form, error) {
  const problem = Problem.from(error);
  const path = problem.field?.replace(/^parcel\./, "parcels[0].");
  const inputs = [...(form.closest("form") ?? form).querySelectorAll("input")];
  const culprit = inputs.find(({ name }) => name === path) ?? inputs.find(({ name }) => name.endsWith(`.${path}`));
  for (const input of inputs) input.ariaInvalid = input === culprit ? "true" : null;
  if (culprit) {
    problem.message = problem.message.replace(`${problem.field}:`, `${culprit.closest("label")?.textContent}:`);
    culprit.focus();
    // The message takes room from the form, so the field is brought into view once that is shown.
    requestAnimationFrame(() => culprit.scrollIntoView({ block: "center" }));
  }
  throw problem;
}

/** The method or account, and the service. @param {Shipment} [current] @returns {{ node: HTMLElement, read: () => object }} */
function wayOf(current) {
  const { methods = {}, days = {} } = service.value ?? {};
  /** @type {(kind: string, name: string, label: string) => [string, string]} */
  const choice = (kind, name, label) => [JSON.stringify({ [kind]: name }), label];
  const ways = [
    ...Object.entries(methods).map(([name, title]) => choice("method", name, title)),
    ...Object.keys(days).map((name) => choice("account", name, `Account ${name}`)),
  ];
  const usual = current ? `As before: ${methods[current.method ?? ""] ?? `account ${current.account}`}` : "The usual";
  const way = element("select", { name: "method" }, ...options([["{}", usual], ...ways]));
  const before = current?.service ?? "";
  const code = element("input", { name: "service", autocomplete: "off", placeholder: "The usual", value: before });
  const note = element("p", { class: "callout doubt", role: "status" });
  // A service's code means nothing to another account, so the field shows that it is not kept.
  way.addEventListener("change", () => {
    code.value = way.value === "{}" ? before : "";
    note.textContent = before && way.value !== "{}" ? `The service ${before} is not kept. Type a code, or it goes by the usual service of your choice.` : "";
  });
  return {
    node: element("fieldset", {}, element("legend", {}, "Shipping"), element("div", { class: "fields" },
      ways.length > 1 && element("label", { class: "half" }, "Method or account", way),
      element("label", { class: "half" }, "Carrier's service code", code)), note),
    read: () => ({ ...JSON.parse(way.value), ...((way.value !== "{}" || code.value.trim() !== before) && { service: code.value.trim() }) }),
  };
}

/** An origin's name, or an address. @param {Shipment} [current] @returns {{ node: HTMLElement, read: () => object }} */
function originOf(current) {
  const OTHER = "/";
  const stored = current?.from ?? "";
  const before = typeof stored === "string" ? stored : OTHER;
  const names = [...new Set([...(service.value?.origins ?? []), before])].filter((name) => name && name !== OTHER);
  const choice = element("select", { name: "from" },
    ...options([["", "The usual"], ...names.map((name) => /** @type {[string, string]} */ ([name, name])), [OTHER, "Another address"]]));
  const address = group("Sender", "from", ADDRESS, typeof stored === "string" ? {} : stored);
  const follow = () => (address.node.hidden = choice.value !== OTHER);
  choice.value = before;
  choice.addEventListener("change", follow);
  follow();
  return {
    node: element("div", {}, element("fieldset", { class: "fields" }, element("label", { class: "half" }, "From", choice)), address.node),
    read: () => (choice.value === OTHER ? (address.isEdited() ? { from: address.read() } : {}) : choice.value === before ? {} : { from: choice.value }),
  };
}
