// What the page knows of the service, and what the signed-in token may do.

import { Feed } from "./feed.js";

/** @import { Journey, Overview, Page, Purchases, Role, ServiceDeliveries, Shipment, Spending, Status } from "./types.js" */

/** @type {Role[]} Each includes those before it. */
const ROLES = ["quote", "read", "ship", "operate", "admin"];

const changes = new EventTarget();

/** Asks for the page to be drawn again. @returns {void} */
export const redraw = () => void changes.dispatchEvent(new Event("change"));

/** @param {() => void} render @returns {void} */
export const drawWith = (render) => changes.addEventListener("change", render);

/** @type {Feed<Status & Overview>} */
export const service = new Feed(redraw);
/** @type {Feed<Page & { count: string }>} */
export const page = new Feed(redraw);
/** @type {Feed<Shipment>} */
export const order = new Feed(redraw);
/** The open order's parcels. @type {Feed<{ parcels: Journey[] }>} */
export const journeys = new Feed(redraw);
/** @type {Feed<{ services: ServiceDeliveries[] }>} */
export const deliveries = new Feed(redraw);
/** Summing up a year is real work for the service, so it is asked less often. @type {Feed<Spending & { owed: Purchases }>} */
export const spending = new Feed(redraw, 20_000);

/** The orders that the packing desk has not finished with. @type {Feed<Shipment[]>} */
export const unfinished = new Feed(redraw);

export const feeds = [service, page, order, journeys, deliveries, spending, unfinished];

/** After an action. @returns {void} */
export const refresh = () => feeds.forEach((feed) => feed.refresh());

/** @param {Role} role @returns {boolean} */
export const may = (role) => ROLES.indexOf(service.value?.token.role ?? "quote") >= ROLES.indexOf(role);

/** @param {string} account @returns {boolean} */
export const canVoid = (account) => service.value?.accounts.some(({ name, can_void }) => name === account && can_void) ?? false;

/** It is false until the service has said. @param {string} account @returns {boolean} */
export const cannotVoid = (account) => service.value !== null && !canVoid(account);

/** The time on the service's clock, which this computer's may not agree with. @returns {number} */
export const now = () => Date.now() + (service.value ? Date.parse(service.value.now) - service.answeredAt : 0);
