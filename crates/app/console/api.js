// The HTTP API. The token lives in this tab's session storage, and is sent only as a header.

/** @import { AccountDay, Estimate, Journey, Manifest, Overview, Page, Preview, Purchases, ServiceDeliveries, Shipment, Spending, Status } from "./types.js" */

const TOKEN = "shiponce-token";
/** How long the service may take to begin its answer, in milliseconds. */
const PATIENCE = 30_000;

/** The service refused, or did not answer. */
export class Problem extends Error {
  /** @param {string} message @param {number} status 0 when there was no answer. @param {string} [field] */
  constructor(message, status, field) {
    super(message);
    this.status = status;
    this.field = field;
  }

  /** @param {unknown} error @returns {Problem} */
  static from(error) {
    return error instanceof Problem ? error : new Problem(error instanceof Error ? error.message : String(error), 0);
  }

  /** Whether another order might fare better. @returns {boolean} */
  get isAboutTheOrder() {
    return [404, 409, 413, 422].includes(this.status);
  }
}

/** @returns {boolean} */
export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

/** @param {string} token @returns {void} */
export const keepToken = (token) => sessionStorage.setItem(TOKEN, token.trim());

/** All else that the tab has stored goes too. @returns {void} */
export const forgetToken = () => sessionStorage.clear();

/** @returns {Promise<Status>} */
export const status = () => json("status");

/** @returns {Promise<unknown>} */
export const resumeStores = () => json("stores/resume", {});

/** @param {string} name @param {boolean} isSame @returns {Promise<unknown>} */
export const identifyStore = (name, isSame) => json(`stores/${encodeURIComponent(name)}/identify`, { same_store: isSame });

/** @returns {Promise<Overview>} */
export const overview = () => json("overview");

/** @param {Record<string, string>} query @returns {Promise<Page>} */
export const list = (query) => json(`shipments?${new URLSearchParams(query)}`);

/** @param {Record<string, string>} query @returns {Promise<{ count: number, has_more: boolean }>} */
export const count = (query) => json(`shipments?${new URLSearchParams({ ...query, format: "count" })}`);

/** @param {Record<string, string>} query @param {"csv" | "xlsx"} format @returns {Promise<File>} */
export const exported = (query, format) => file(`shipments?${new URLSearchParams({ ...query, format })}`);

/** @param {string} orderId @returns {Promise<Shipment>} */
export const show = (orderId) => json(pathOf(orderId));

/** @param {string} orderId @returns {Promise<{ parcels: Journey[] }>} */
export const journeys = (orderId) => json(`${pathOf(orderId)}/tracking`);

/** @returns {Promise<{ services: ServiceDeliveries[] }>} */
export const deliveries = () => json("deliveries");

/** @param {Record<string, string>} query @returns {Promise<Spending>} */
export const spending = (query) => json(`spending?${new URLSearchParams(query)}`);

/** @param {Record<string, string>} query @returns {Promise<Purchases>} */
export const purchases = (query) => json(`purchases?${new URLSearchParams(query)}`);

/** @param {Record<string, string>} query @param {"csv" | "xlsx"} format @returns {Promise<File>} */
export const exportedPurchases = (query, format) => file(`purchases?${new URLSearchParams({ ...query, format })}`);

/** The version makes the service refuse if the order is no longer as the operator saw it.
 * @param {Shipment} seen @param {string} route @param {object} body @returns {Promise<Shipment>} */
export const act = (seen, route, body) => json(`${pathOf(seen.order_id)}/${route}`, { ...body, version: seen.version });

/** @param {Shipment} seen @param {object} patch @returns {Promise<Shipment>} */
export const change = async (seen, patch) => (await call(pathOf(seen.order_id), { ...patch, version: seen.version }, { method: "PATCH" })).json();

/** @param {string} orderId @param {object} patch @returns {Promise<Estimate>} */
export const estimate = (orderId, patch) => json(`${pathOf(orderId)}/estimate`, patch);

/** `isNew` is false if someone had bought it already. The answer waits up to `seconds` for the labels.
 * @param {Shipment} seen @param {object} patch @param {number} [seconds] @returns {Promise<{ isNew: boolean, shipment: Shipment }>} */
export async function buy(seen, patch, seconds = 0) {
  const response = await call(`${pathOf(seen.order_id)}/buy`, { ...patch, version: seen.version }, { headers: { prefer: `wait=${seconds}` } });
  return { isNew: response.status === 202, shipment: await response.json() };
}

/** @param {object} order @returns {Promise<{ isNew: boolean, shipment: Shipment }>} */
export async function submit(order) {
  const response = await call("shipments", order);
  return { isNew: response.status === 202, shipment: await response.json() };
}

/** @param {Blob} sheet @param {boolean} asDrafts @returns {Promise<Preview>} */
export const preview = (sheet, asDrafts) => json(`import-preview?draft=${asDrafts}`, sheet);

/** @param {string} orderId @param {number} number @returns {Promise<File>} */
export const label = (orderId, number) => file(`${pathOf(orderId)}/labels/${number}`);

/** @param {string[]} orderIds @param {"labels" | "forms" | "all"} only @param {boolean} markPrinted @returns {Promise<File>} */
export const labels = (orderIds, only, markPrinted) => file("labels", { order_ids: orderIds, only: only === "all" ? null : only, mark_printed: markPrinted });

/** @param {"slips" | "pick-list"} kind @param {string[]} orderIds @returns {Promise<File>} */
export const papers = (kind, orderIds) => file(kind, { order_ids: orderIds });

/** @returns {Promise<{ accounts: AccountDay[] }>} */
export const endOfDay = () => json("end-of-day");

/** @param {Record<string, string>} query @returns {Promise<{ manifests: Manifest[] }>} */
export const manifests = (query) => json(`manifests?${new URLSearchParams(query)}`);

/** @param {string} account @param {Manifest["from"]} from @param {string} ship_date @returns {Promise<Manifest>} */
export const closeDay = (account, from, ship_date) => json("manifests", { account, from, ship_date });

/** @param {string} id @returns {Promise<File>} */
export const manifestFile = (id) => file(`manifests/${id}/file`);

/** @param {string} id @param {boolean} made @returns {Promise<Manifest>} */
export const resolveManifest = (id, made) => json(`manifests/${id}/resolve`, { made });

/** @param {string} orderId @returns {string} */
const pathOf = (orderId) => `shipments/${encodeURIComponent(orderId)}`;

/** @template T @param {string} path @param {object} [body] @returns {Promise<T>} */
const json = async (path, body) => (await call(path, body)).json();

/** A download, under the name that the service gives it. @param {string} path @param {object} [body] @returns {Promise<File>} */
async function file(path, body) {
  const response = await call(path, body);
  const content = await response.blob();
  return new File([content], /filename="(.+)"/.exec(response.headers.get("content-disposition") ?? "")?.[1] ?? "download", { type: content.type });
}

/** The path is relative, so that a proxy may add a prefix. A body that is not a file is sent as JSON.
 * @param {string} path @param {object} [body] @param {{ method?: string, headers?: Record<string, string> }} [how] @returns {Promise<Response>} */
async function call(path, body, { method = body ? "POST" : "GET", headers } = {}) {
  const token = sessionStorage.getItem(TOKEN) ?? "";
  if (!/^[!-~]+$/.test(token)) throw new Problem("the API token is printable ASCII without spaces", 401);
  const giveUp = new AbortController();
  const timer = setTimeout(() => giveUp.abort(), PATIENCE);
  const response = await fetch(`api/${path}`, {
    method,
    headers: { ...headers, authorization: `Bearer ${token}`, "content-type": body instanceof Blob ? "application/octet-stream" : "application/json" },
    body: body instanceof Blob ? body : JSON.stringify(body),
    signal: giveUp.signal,
  }).catch(() => null);
  clearTimeout(timer);
  if (!response) throw new Problem("shiponce does not answer", 0);
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Problem(problem.detail ?? `shiponce answered ${response.status}`, response.status, problem.field);
}
