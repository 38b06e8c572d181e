// Spreadsheets, in and out. The service reads and writes them, as it does for the CLI.

import * as api from "./api.js";
import { longTable, runBatch } from "./batch.js";
import { Dialog } from "./dialog.js";
import { element, options, save } from "./dom.js";
import { goToList, listOf, queryOf } from "./place.js";
import { chosen } from "./selection.js";
import { now } from "./session.js";
import { counted, join, sentence, some } from "./words.js";

/** @import { Place } from "./place.js" */
/** @import { Preview, PreviewRow, Tone } from "./types.js" */

const LARGEST = 1 << 20;
/** The most ids that the listing takes. */
const MOST_EXPORTED_IDS = 500;
const HELP = "Take the order export of Shopify, Amazon, Etsy or eBay as it is. A file of your own needs the column order_id, and may have "
  + "name, company, phone, email, country, postal_code, region, city, line1, line2, grams, pounds, ounces, method and more. "
  + "You will see every row before anything is submitted.";

/** @returns {void} */
export function importOrders() {
  const dialog = new Dialog("Import orders", "wide");
  const input = element("input", { type: "file", name: "file", accept: ".csv,.tsv,.txt,.xlsx" });
  const mode = element("select", { name: "mode" }, ...options([["draft", "Make drafts, and buy nothing"], ["buy", "Buy their labels now"]]));
  const chooser = element("div", { class: "fields" },
    element("label", { class: "half" }, "A CSV file or an Excel workbook", input), element("label", { class: "half" }, "What to do with its orders", mode));
  const start = () => dialog.show([chooser, element("p", { class: "quiet" }, HELP)]);
  // The same file must be read again once it has been mended.
  input.addEventListener("click", () => (input.value = ""));
  chooser.addEventListener("change", () => dialog.attempt(async () => {
    const [file, asDrafts] = [input.files?.[0], mode.value === "draft"];
    start();
    if (!file) return;
    if (file.size > LARGEST) throw new Error("the file is larger than 1 MiB; split it, or use shiponce shipments submit --file");
    // What is on show must be the preview of what is chosen.
    chooser.inert = true;
    showPreview(dialog, chooser, await api.preview(file, asDrafts).finally(() => (chooser.inert = false)), asDrafts);
  }));
  start();
}

/** @param {Dialog} dialog @param {HTMLElement} chooser @param {Preview} preview @param {boolean} asDrafts @returns {void} */
function showPreview(dialog, chooser, { marketplace, unused_columns, rows }, asDrafts) {
  const [bad, good] = [rows.filter((row) => row.fault), rows.filter((row) => !row.fault)];
  const fresh = good.filter((row) => !row.is_repeat);
  const jobs = fresh.map(({ order }) => ({
    orderId: order.order_id ?? "",
    run: async () => ((await api.submit(order)).isNew ? (asDrafts ? "Saved as a draft." : "Submitted.") : "It was there already."),
  }));
  const leftOut = bad.map((row) => ({ orderId: row.order.order_id ?? "", tone: /** @type {const} */ ("bad"), text: `Line ${row.line}. ${verdict(row)[1]}` }));
  const showOrders = () => goToList("Imported orders", [...new Set(good.map(({ order }) => order.order_id ?? ""))]);
  const run = async () => {
    await runBatch(dialog, jobs, { leftOut, inOrder: true });
    dialog.afterClose(showOrders);
  };
  const label = asDrafts ? `Make ${counted(jobs.length, "draft")}` : `Buy ${counted(jobs.length, "order")}`;
  const summary = `${counted(fresh.length, "new order")}, ${(good.length - fresh.length).toLocaleString()} there already, `
    + `and ${counted(bad.length, "row")} that will be left out${bad.length ? ". It is safe to import the whole file again once it is mended" : ""}.`;
  dialog.show([
    chooser,
    element("p", { class: `callout ${bad.length ? "doubt" : "good"}`, role: "status" }, marketplace && `This is an export from ${marketplace}. `, summary),
    unused_columns.length > 0 && element("p", { class: marketplace ? "quiet" : "callout doubt" }, `These columns are not used: ${some(unused_columns)}.`),
    longTable(["Line", "Order", "Details", "Result"], [...bad, ...good], (row) => [
      String(row.line),
      row.order.order_id,
      [join(row.order.to, ["name", "line1", "city", "postal_code"]) || "No recipient", row.order.parcel?.grams && `${row.order.parcel.grams} g`].filter(Boolean).join(" · "),
      element("span", { class: `toned ${verdict(row)[0]}` }, verdict(row)[1]),
    ]),
  ], { submit: jobs.length ? { label, run } : good.length ? { label: "Show these orders", run: async () => void showOrders() } : undefined });
}

/** @param {PreviewRow} row @returns {[Tone, string]} */
function verdict({ fault, is_repeat, state, problem }) {
  if (fault) return ["bad", sentence(fault.column ? `column ${fault.column}: ${fault.cause}` : fault.cause)];
  if (!is_repeat) return problem ? ["doubt", `New. Before it is bought, ${problem.detail}.`] : ["good", "New"];
  return state === "rejected" || state === "failed" ? ["doubt", `There already, and ${state}. Open it to correct and retry it.`] : ["idle", `There already: ${state}`];
}

/** Exports the ticked orders, or else all that the place lists. @param {Place} place @returns {void} */
export function exportOrders(place) {
  const ticked = chosen().map(({ order_id }) => order_id);
  const ids = ticked.length ? ticked : listOf(place)?.ids;
  askForFormat(`Export ${ticked.length ? counted(ticked.length, "selected order") : "every order in this list"}`, (format) => {
    if (ids && (ids.length > MOST_EXPORTED_IDS || !ids.length)) throw new Error(`tick from 1 to ${MOST_EXPORTED_IDS} orders, or export a view with none ticked`);
    return api.exported({ ...queryOf(place, now()), order_ids: ids?.join(" ") ?? "" }, format);
  });
}

/** Downloads an export in the format that the operator chooses. @param {string} title @param {(format: "csv" | "xlsx") => Promise<File>} get @returns {void} */
export function askForFormat(title, get) {
  const dialog = new Dialog(title);
  const format = element("select", { name: "format" }, ...options([["xlsx", "Excel workbook"], ["csv", "CSV, for other programs"]]));
  const run = async () => {
    const isText = format.value === "csv";
    const file = await get(isText ? "csv" : "xlsx");
    // Without the byte-order mark, Excel takes the file for the local code page.
    save(isText ? new Blob(["\uFEFF", file], { type: file.type }) : file, file.name);
    dialog.close();
  };
  dialog.show([element("label", {}, "Format", format), element("p", { class: "quiet" }, "A spreadsheet that opens CSV rounds long tracking numbers and drops leading zeros. In a workbook they stay as they are.")],
    { dismiss: "Back", submit: { label: "Download", isHarmless: true, run } });
}
