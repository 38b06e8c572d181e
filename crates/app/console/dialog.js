// Modal dialogs, and the messages that outlast them. A dialog is built afresh each time, so nothing
// that was typed into an abandoned one can be sent later.

import { Problem } from "./api.js";
import { button, byId, element, put, refocus } from "./dom.js";
import { deliberateButton, isScannersEnter } from "./keys.js";
import { refresh } from "./session.js";
import { sentence } from "./words.js";

/** @import { Child } from "./dom.js" */

/**
 * @typedef {object} Submit
 * @property {string} label
 * @property {() => Promise<void>} run
 * @property {boolean} [isRisky] Whether a mistake cannot be undone.
 * @property {boolean} [isHarmless] Only then does Enter in a field press it.
 * @property {boolean} [refusesScans] Whether a scanner's Enter does not, all the same.
 */

/** How long a message stays, in milliseconds. */
const STAYS = { good: 6000, bad: 30_000 };

/** @type {Set<Dialog>} */
const open = new Set();

export class Dialog {
  #node;
  #title;
  #body = element("div", { class: "body" });
  #error = element("p", { class: "callout bad", role: "alert" });
  #footer = element("div", { class: "buttons footer" });
  /** @type {Submit | undefined} */
  #submit;
  #hasTypedWork = false;
  #isBusy = false;

  /** @param {string} title @param {"narrow" | "wide"} [size] */
  constructor(title, size = "narrow") {
    this.#title = element("h2", { id: "dialog-title", tabindex: "-1" }, title);
    const form = element("form", {}, this.#title, this.#body, this.#error, this.#footer);
    this.#node = element("dialog", { class: `card ${size}`, "aria-labelledby": "dialog-title" }, form);
    const opener = document.activeElement?.id;
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.#submit?.isHarmless) this.attempt(this.#submit.run);
    });
    form.addEventListener("input", ({ target }) => {
      this.#hasTypedWork ||= target instanceof Element && target.matches("textarea, input:not([type])");
    });
    // A browser lets a page refuse the `cancel` event only once in a row, so the key itself is caught.
    this.#node.addEventListener("keydown", (event) => {
      // A scanner has typed into whichever field had the focus, and that must not be saved.
      if (event.key === "Enter" && isScannersEnter() && this.#submit?.refusesScans) event.preventDefault();
      if (event.key !== "Escape") return;
      event.preventDefault();
      if (!this.#isBusy) this.leave();
    });
    open.add(this);
    put(byId("messages"));
    this.#node.addEventListener("close", () => {
      this.#node.remove();
      open.delete(this);
      if (!document.querySelector("dialog") && document.activeElement === document.body) refocus(opener);
    });
    document.body.append(this.#node);
    this.#node.showModal();
  }

  /** @returns {boolean} */
  get isOpen() {
    return this.#node.open;
  }

  /** @param {string} text */
  set title(text) {
    this.#title.textContent = text;
  }

  /**
   * Shows a step. The focus goes to its first field, and never to the button that spends money.
   * @param {Child[]} content
   * @param {{ dismiss?: string, more?: Child[], submit?: Submit }} [footer]
   * @returns {void}
   */
  show(content, { dismiss = "Close", more = [], submit } = {}) {
    [this.#submit, this.#hasTypedWork] = [submit, false];
    put(this.#body, ...content);
    put(this.#footer, button(dismiss, () => this.leave()), ...more, submit && this.#submitButton(submit));
    const field = this.#body.querySelector("input, textarea, select");
    // A body without a field can only be scrolled by keyboard if it takes the focus itself.
    this.#body.tabIndex = field ? -1 : 0;
    (field instanceof HTMLElement ? field : this.#title).focus();
  }

  /** Runs one piece of work at a time, and shows why it failed. @param {() => Promise<void>} work @returns {Promise<void>} */
  async attempt(work) {
    if (this.#isBusy) return;
    this.#setBusy(true);
    this.#error.textContent = "";
    try {
      await work();
    } catch (error) {
      this.#error.textContent = sentence(Problem.from(error).message);
      if (!this.isOpen) this.#passOnError();
      refresh();
    }
    this.#setBusy(false);
  }

  /** Calls `listener` once it has closed, which may be at once. @param {() => void} listener @returns {void} */
  afterClose(listener) {
    if (this.isOpen) this.#node.addEventListener("close", listener);
    else listener();
  }

  /** @returns {void} */
  close() {
    this.#node.close();
  }

  /** Closes it, unless the operator would rather keep what they typed. It says whether it did. @returns {boolean} */
  leave() {
    if (this.#hasTypedWork && !window.confirm("Discard what you typed?")) return false;
    this.close();
    return true;
  }

  /** @param {Submit} submit @returns {HTMLElement} */
  #submitButton({ label, run, isRisky, isHarmless }) {
    const attributes = { class: isRisky ? "danger" : "primary" };
    if (isHarmless) return element("button", attributes, label);
    const node = deliberateButton(label, () => node.form?.reportValidity() && this.attempt(run), attributes);
    return node;
  }

  /** @param {boolean} isBusy @returns {void} */
  #setBusy(isBusy) {
    this.#isBusy = isBusy;
    this.#node.classList.toggle("busy", isBusy);
  }

  /** @returns {void} */
  #passOnError() {
    tell(`${this.#title.textContent} — ${this.#error.textContent}`, "bad");
  }
}

/** @returns {void} */
export function closeDialogs() {
  for (const dialog of open) dialog.close();
}

/** As `closeDialogs`, but it asks before it discards typed work. It says whether all were closed. @returns {boolean} */
export const leaveDialogs = () => [...open].every((dialog) => !dialog.isOpen || dialog.leave());

/** A message fades, and makes way for the next one or for a dialog. @param {string} text @param {"good" | "bad"} [tone] @returns {void} */
export function tell(text, tone = "good") {
  const message = element("p", { class: `card message ${tone}` }, element("span", {}, text));
  const dismiss = () => {
    if (message.contains(document.activeElement)) refocus();
    message.remove();
  };
  message.append(button("Dismiss", dismiss, { class: "plain" }));
  setTimeout(dismiss, STAYS[tone]);
  put(byId("messages"), message);
}

/** @param {unknown} error @returns {void} */
export const tellFailure = (error) => tell(sentence(Problem.from(error).message), "bad");
