// Keeps the page in step with the URL and with the service.

import * as api from "./api.js";
import { drawBar } from "./bar.js";
import { endOfDay } from "./day.js";
import * as desk from "./desk.js";
import { closeDialogs, leaveDialogs } from "./dialog.js";
import { byId, control, draw, element, put, refocus } from "./dom.js";
import { newOrder } from "./entry.js";
import { exportOrders, importOrders } from "./files.js";
import * as find from "./find.js";
import { health } from "./health.js";
import { isCharacter, isTyping } from "./keys.js";
import { drawList, drawViews } from "./list.js";
import { drawOrder } from "./order.js";
import { PAGE_SIZE, countOf, pageOf } from "./orders.js";
import { DESK, SPENDING, VIEWS, cursorsOf, filterKey, go, here, listOf } from "./place.js";
import { forgetPrint } from "./print.js";
import * as selection from "./selection.js";
import { drawWith, feeds, may, order, page, service, unfinished } from "./session.js";
import * as spending from "./spending.js";
import { drawDeliveries, followTracking } from "./tracking.js";
import { clock, sentence } from "./words.js";

/** @import { Place } from "./place.js" */

let openOrder = "";
/** Whether someone has signed out, and nobody has signed in since. */
let hasLeft = false;

/** @returns {void} */
function render() {
  const refusal = feeds.map((feed) => feed.problem).find((problem) => problem?.status === 401 || problem?.status === 403);
  if (refusal && api.hasToken()) return signOut(refusal.message);
  const place = here();
  follow(place);
  byId("door").hidden = api.hasToken();
  byId("console").hidden = !api.hasToken();
  // A later page has emptied, which says nothing of the pages before it.
  if (place.after && page.value?.shipments.length === 0 && !page.value.next) return go({ after: "" }, { replace: true });

  const isAtDesk = place.state === DESK && api.hasToken();
  const view = isAtDesk ? "Packing desk" : place.state === SPENDING ? "Spending" : listOf(place)?.title ?? VIEWS.get(place.state)?.title;
  const title = `${view}${place.q && ` matching “${place.q}”`}`;
  // The browser's history keeps the title, so a customer's name stays out of it.
  document.title = `${place.order || view} · shiponce`;
  if (byId("desk").hidden === isAtDesk) {
    byId("desk").hidden = byId("leave-desk").hidden = !isAtDesk;
    desk.reset();
  }
  desk.drawDesk();
  draw("title", title, () => [title]);
  const token = service.value?.token;
  draw("caller", token, () => (token ? [token.name, element("small", {}, token.role)] : []));
  byId("enter").hidden = !may("ship");
  drawAge();
  const isOld = service.trouble !== null;
  draw("health", [service.value && { ...service.value, now: null }, isOld], () => (service.value ? health(service.value, isOld) : []));
  find.drawControls(place);
  drawViews(place);
  selection.follow(place, page.value);
  drawDeliveries();
  spending.drawSpending(place);
  drawList(place);
  drawBar(place, page.value);
  drawOrder(place);
  moveFocus(place);
}

/** Without a token nothing is followed, which also empties the page. @param {Place} place @returns {void} */
function follow(place) {
  /** @type {(key: string) => string} */
  const ifSignedIn = (key) => (api.hasToken() ? key : "");
  service.follow(ifSignedIn("service"), async () => {
    const [status, overview] = await Promise.all([api.status(), api.overview()]);
    return { ...status, ...overview };
  });
  const isAtDesk = place.state === DESK;
  page.follow(ifSignedIn(!VIEWS.has(place.state) ? "" : filterKey(place) + place.sort + place.after), async () => {
    const [listed, count] = await Promise.all([pageOf(place, cursorsOf(place).at(-1) ?? "", PAGE_SIZE), countOf(place)]);
    return { ...listed, count };
  });
  unfinished.follow(ifSignedIn(isAtDesk ? DESK : ""), desk.askForUnfinished);
  order.follow(ifSignedIn(place.order), () => api.show(place.order));
  followTracking(place);
  spending.follow(place);
}

/** @returns {void} */
function drawAge() {
  const troubled = feeds.find((feed) => feed.trouble);
  const age = troubled?.value ? `This is how things stood at ${clock(troubled.answeredAt, true)}, and it may have changed. ` : "";
  const text = troubled && `${age}${troubled.trouble?.replace(/\.?$/, ".")} The page keeps trying.`;
  draw("old", text, () => [text]);
  byId("console").classList.toggle("old", Boolean(troubled));
}

/** Into an order that opens, and back to its row when it closes. @param {Place} place @returns {void} */
function moveFocus(place) {
  const closed = openOrder;
  byId("order").hidden = !place.order;
  if (place.order === closed || !api.hasToken()) return;
  openOrder = place.order;
  if (place.order) byId("order").scrollTo(0, 0);
  else document.getElementById(`open-${closed}`)?.scrollIntoView({ block: "nearest" });
  if (place.order || document.activeElement !== byId("q")) refocus(place.order ? "order" : `open-${closed}`);
}

/** @param {string} why @returns {void} */
function signOut(why) {
  api.forgetToken();
  closeDialogs();
  selection.forget();
  desk.forget();
  forgetPrint();
  put(byId("messages"));
  control("q").value = "";
  // A token that was mistyped must not lose the link that the operator came by.
  hasLeft ||= service.value !== null;
  if (hasLeft) history.replaceState(null, "", "#");
  byId("sign-in-error").textContent = sentence(why);
  render();
  byId("token").focus();
}

/** @param {KeyboardEvent} event @returns {void} */
function onKey(event) {
  if (!api.hasToken() || document.querySelector("dialog")) return;
  if (here().state === DESK) return desk.onKey(event);
  if (isTyping(event)) return;
  if (event.key === "Escape" && here().order) go({ order: "" });
  // Wherever the focus was left, a scan or a typed word goes to the search box.
  if (isCharacter(event) && event.key !== " ") {
    if (event.key === "/") event.preventDefault();
    byId("q").focus();
    /** @type {HTMLInputElement} */ (byId("q")).select();
  }
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  api.keepToken(control("token").value);
  control("token").value = byId("sign-in-error").textContent = "";
  hasLeft = false;
  render();
  refocus(here().state === DESK ? "scan" : "");
});
byId("sign-out").addEventListener("click", () => signOut(""));
byId("new-order").addEventListener("click", newOrder);
byId("end-of-day").addEventListener("click", endOfDay);
byId("import").addEventListener("click", importOrders);
byId("export").addEventListener("click", () => exportOrders(here()));
byId("open-desk").addEventListener("click", () => (location.hash = `state=${DESK}`));
find.listen();
desk.listen();
spending.listen();
addEventListener("keydown", onKey);
addEventListener("hashchange", ({ oldURL }) => {
  // A dialog is about what was on the page when it opened. Falling back to the first page changes nothing of that.
  const withoutCursor = (/** @type {string} */ url) => url.replace(/&?after=[\d.]+/, "");
  if (withoutCursor(oldURL) !== withoutCursor(location.href) && !leaveDialogs()) history.pushState(null, "", oldURL);
  // Going back after a sign-out must not bring up what was searched for.
  if (hasLeft) history.replaceState(null, "", "#");
  render();
});
setInterval(() => {
  if (document.hidden) return;
  for (const feed of feeds) feed.tick();
  render();
}, 1000);
drawWith(render);
render();
if (!api.hasToken()) byId("token").focus();
