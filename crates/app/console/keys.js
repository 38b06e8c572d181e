// Tells a person's key presses from a barcode scanner's, so that only a person can spend money.

import { button } from "./dom.js";

/** @import { Attributes } from "./dom.js" */

/** A scanner's keys follow each other within this many milliseconds, and a person's do not. */
const SCANNER_GAP = 60;
/** A key that comes this soon after another, in milliseconds, may be the end of a scan or half of a double press. */
const HASTE = 400;

/** When the key before the present one went down. */
let previousAt = -Infinity;
let latestAt = -Infinity;
/** The characters that have just arrived at a scanner's speed. */
let burst = "";
/** Whether the latest key was Enter, which ends a scan however soon the next key comes. */
let hasEnded = false;
let scanEndedAt = -Infinity;

addEventListener("keydown", (event) => {
  if (event.key === "Shift") return;
  [previousAt, latestAt] = [latestAt, event.timeStamp];
  if (hasEnded || latestAt - previousAt > SCANNER_GAP) burst = "";
  hasEnded = event.key === "Enter";
  if (hasEnded && scanned()) scanEndedAt = latestAt;
  if (isCharacter(event) && !event.repeat) burst += event.key;
}, { capture: true });

/** @param {KeyboardEvent} event @returns {boolean} */
export const isCharacter = (event) => event.key.length === 1 && !event.ctrlKey && !event.metaKey && !event.altKey;

/** What a scanner has typed, if the key that is now down ends a scan. @returns {string} */
export const scanned = () => (burst.length > 1 ? burst : "");

/** Whether the Enter that is now down is a scanner's. Some send two. @returns {boolean} */
export const isScannersEnter = () => latestAt - scanEndedAt <= SCANNER_GAP;

/** Whether the keys go to a field. @param {KeyboardEvent} event @returns {boolean} */
export const isTyping = ({ target }) => target instanceof Element && target.matches("input:not([type=checkbox]), textarea, select");

/**
 * A button that spends money or cannot be undone. It is never a form's submit button, so Enter in a
 * field does not press it. Nor does a held key, a scanner's Enter or the second half of a double click.
 * @param {string} label @param {() => unknown} onPress @param {Attributes} [attributes] @returns {HTMLButtonElement}
 */
export function deliberateButton(label, onPress, attributes) {
  const node = button(label, onPress, attributes);
  node.addEventListener("click", (event) => event.detail > 1 && event.stopImmediatePropagation(), { capture: true });
  let isHasty = false;
  node.addEventListener("keydown", (event) => {
    isHasty = event.repeat || latestAt - previousAt < HASTE;
    if (isHasty && event.key === "Enter") event.preventDefault();
  });
  // Space presses a button when it is let go.
  node.addEventListener("keyup", (event) => isHasty && event.preventDefault());
  return node;
}
