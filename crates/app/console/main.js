// @ts-check
// Keeps the page in step with the URL's fragment and with the service.

import { buttons } from "./actions.js";
import * as api from "./api.js";
import * as views from "./views.js";

/** What each part last showed. An unchanged part is left alone, so that it keeps focus and selection.
 * @type {Map<string, string>} */
const shown = new Map();
let latestRefresh = 0;

/** @param {string} id @returns {HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id @returns {HTMLInputElement} */
const input = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @returns {views.Place} */
function currentPlace() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  return { state: fragment.get("state") ?? "unknown", after: fragment.get("after") ?? "", order: fragment.get("order") ?? "" };
}

/** @param {string} id @param {unknown} data @param {() => HTMLElement[]} render @returns {void} */
function update(id, data, render) {
  const key = JSON.stringify(data);
  if (shown.get(id) !== key) byId(id).replaceChildren(...render());
  shown.set(id, key);
}

/** @returns {Promise<void>} */
async function refresh() {
  const thisRefresh = ++latestRefresh;
  const place = currentPlace();
  if (api.hasToken()) {
    try {
      const order = place.order ? api.show(place.order).catch((error) => `${place.order}: ${api.messageOf(error)}`) : "Choose an order, or find one by its id.";
      const [status, page, shipment] = await Promise.all([api.status(), api.list(place.state, place.after), order]);
      if (thisRefresh !== latestRefresh) return;
      update("breakers", status, () => views.breakers(status));
      update("counts", [status.orders, place.state], () => views.counts(status, place));
      update("list", [page, place], () => views.list(page, place));
      update("detail", shipment, () => typeof shipment === "string"
        ? [views.element("p", { class: "quiet" }, shipment)]
        : views.detail(shipment, buttons(shipment, refresh)));
      byId("error").textContent = "";
    } catch (error) {
      byId("error").textContent = api.messageOf(error);
    }
  }
  const isSignedIn = api.hasToken();
  if (!isSignedIn) for (const id of shown.keys()) update(id, null, () => []);
  byId("sign-in").hidden = isSignedIn;
  byId("console").hidden = byId("sign-out").hidden = !isSignedIn;
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  api.keepToken(input("token").value);
  input("token").value = "";
  refresh();
});
byId("sign-out").addEventListener("click", () => {
  api.forgetToken();
  refresh();
});
byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  location.hash = views.link({ ...currentPlace(), order: input("order-id").value.trim() });
});
addEventListener("hashchange", refresh);
setInterval(() => document.hidden || refresh(), 3000);
refresh();
