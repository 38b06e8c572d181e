// Previews and prints labels, customs forms, packing slips and pick lists.

import * as api from "./api.js";
import { Dialog } from "./dialog.js";
import { button, element, save } from "./dom.js";
import { withIds } from "./orders.js";
import { canPrint, printOrSave } from "./print.js";
import { may, refresh } from "./session.js";
import { counted, sentence, some } from "./words.js";

/** @import { Child } from "./dom.js" */
/** @import { Shipment } from "./types.js" */
/** @typedef {{ title: string, only: "labels" | "forms", ids: string[] }} Pile What goes to one printer as one file. */

/** The most orders that the service puts in one file. */
const BATCH = 500;

/** @param {Shipment} shipment @returns {boolean} */
export const hasLabels = ({ labels, label_problem }) =>
  !label_problem && labels.some((label) => !label.is_form) && labels.every((label) => label.content_type);

/** One file as the carrier made it. An image has no size on paper, so it is printed as its order's labels are.
 * @param {string} orderId @param {number} number @returns {void} */
export function showLabel(orderId, number) {
  const dialog = new Dialog(`Label ${number} of ${orderId}`, "wide");
  load(dialog, async () => {
    const file = await api.label(orderId, number);
    const print = button("Print…", () => {
      dialog.close();
      showLabels([orderId]);
    }, { class: "primary" });
    dialog.show([sheet(dialog, file)], { more: [button("Download", () => save(file, file.name)), print] });
  });
}

/** @param {string[]} ids In the order in which they are to be printed. @param {() => void} [onPrint] @returns {void} */
export function showLabels(ids, onPrint) {
  const dialog = new Dialog("Labels", "wide");
  load(dialog, async () => {
    const shipments = await withIds(ids);
    const [ready, without] = [shipments.filter(hasLabels), shipments.filter((shipment) => !hasLabels(shipment))];
    /** @type {(orders: Shipment[], words: string) => string[]} */
    const note = (orders, words) => (orders.length ? [`${counted(orders.length, "order")} ${words}: ${some(orders.map(({ order_id }) => order_id))}`] : []);
    const notes = [...note(without, "without a label to print"), ...note(ready.filter(({ printed_at }) => printed_at), "printed before")];
    await showPiles(dialog, pilesOf(ready), notes, onPrint);
  });
}

/** @param {"slips" | "pick-list"} kind @param {string[]} ids @returns {void} */
export function showPapers(kind, ids) {
  const dialog = new Dialog(`${kind === "slips" ? "Packing slips of" : "Pick list for"} ${counted(ids.length, "order")}`, "wide");
  load(dialog, async () => {
    if (ids.length > BATCH) throw new Error(`select at most ${BATCH} orders at a time`);
    const file = await api.papers(kind, ids);
    const run = async () => {
      dialog.close();
      printOrSave(file);
    };
    dialog.show([sheet(dialog, file)], { submit: { label: "Print", run } });
  });
}

/** Labels and forms go to different printers, and ZPL cannot be joined to anything else. @param {Shipment[]} shipments @returns {Pile[]} */
function pilesOf(shipments) {
  /** @type {[string, "labels" | "forms", (label: Shipment["labels"][number]) => boolean][]} */
  const kinds = [
    ["Labels", "labels", (label) => !label.is_form && label.content_type !== "application/zpl"],
    ["ZPL labels", "labels", (label) => !label.is_form && label.content_type === "application/zpl"],
    ["Customs forms", "forms", (label) => label.is_form === true],
  ];
  return kinds.flatMap(([title, only, fits]) => {
    const ids = shipments.filter(({ labels }) => labels.some(fits)).map(({ order_id }) => order_id);
    return Array.from({ length: Math.ceil(ids.length / BATCH) }, (_, n) => ({ title, only, ids: ids.slice(n * BATCH, (n + 1) * BATCH) }));
  });
}

/** Shows the first pile, and the next once that is printed or skipped.
 * @param {Dialog} dialog @param {Pile[]} piles @param {string[]} notes @param {() => void} [onPrint] @returns {Promise<void>} */
async function showPiles(dialog, [pile, ...rest], notes, onPrint) {
  const callouts = () => notes.map((text) => element("p", { class: "callout doubt" }, text));
  if (!pile) return dialog.show(callouts());
  const preview = await joinSound(pile, notes);
  if (!preview) return showPiles(dialog, rest, notes, onPrint);
  dialog.title = `${pile.title} of ${pile.ids.length === 1 ? pile.ids[0] : counted(pile.ids.length, "order")}`;
  const next = async () => (rest.length ? showPiles(dialog, rest, [], onPrint) : dialog.close());
  /** The file is fetched again, so that what is recorded as printed is what was printed. @type {(send: (file: File) => void) => Promise<void>} */
  const take = async (send) => {
    const file = pile.only === "labels" && may("ship") ? await api.labels(pile.ids, pile.only, true) : preview;
    onPrint?.();
    refresh();
    send(file);
    await next();
  };
  const download = () => take((file) => save(file, file.name));
  dialog.show([...callouts(), rest.length > 0 && element("p", {}, `Next: ${rest[0].title.replace(/^\w[a-z]/, (start) => start.toLowerCase())}.`), sheet(dialog, preview)], {
    more: [rest.length > 0 && button("Skip", () => dialog.attempt(next)), canPrint(preview) && button("Download", () => dialog.attempt(download))],
    submit: { label: canPrint(preview) ? "Print" : "Download", run: () => take(printOrSave) },
  });
}

/** The pile's file. An order that the service cannot print is taken out of the pile, and noted.
 * @param {Pile} pile @param {string[]} notes @returns {Promise<File | null>} */
async function joinSound(pile, notes) {
  while (pile.ids.length) {
    const answer = await api.labels(pile.ids, pile.only, false).catch(api.Problem.from);
    if (answer instanceof File) return answer;
    const index = answer.status === 409 && /^order_ids\[(\d+)/.exec(answer.field ?? "")?.[1];
    if (!index) throw answer;
    notes.push(`${pile.ids.splice(Number(index), 1)[0]} is left out. ${sentence(answer.message)}`);
  }
  return null;
}

/** @param {Dialog} dialog @param {() => Promise<void>} work @returns {void} */
export function load(dialog, work) {
  const progress = element("progress", { "aria-label": "Fetching" });
  dialog.show([progress]);
  dialog.attempt(() => work().finally(() => progress.remove()));
}

/** @param {Dialog} dialog @param {File} file @returns {Child} */
export function sheet(dialog, file) {
  const src = URL.createObjectURL(file);
  dialog.afterClose(() => URL.revokeObjectURL(src));
  if (file.type.startsWith("image/")) return element("img", { class: "sheet", src, alt: "The label" });
  if (canPrint(file)) return element("iframe", { class: "sheet", src: `${src}#navpanes=0&view=Fit`, title: file.name });
  return element("p", {}, file.type === "application/pdf"
    ? "This browser cannot show a PDF here. Download it to print it."
    : "This is ZPL, which only a label printer can draw. Download it, and send it to the printer as it is.");
}
