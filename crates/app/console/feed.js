// Something that the page keeps asking the service for.

import { Problem } from "./api.js";

/** The pause between an answer and the next question, in milliseconds. */
const PAUSE = 3000;
/** A question that has waited this long makes the last answer old. */
const OVERDUE = 5000;

/** @template T */
export class Feed {
  /** The last answer, which a failure leaves in place. @type {T | null} */
  value = null;
  /** @type {Problem | null} */
  problem = null;
  answeredAt = 0;
  #key = "";
  /** @type {(() => Promise<T>) | null} */
  #ask = null;
  /** The question under way. @type {{ at: number } | null} */
  #question = null;
  #nextAt = 0;
  #onChange;
  #pause;

  /** @param {() => void} onChange @param {number} [pause] */
  constructor(onChange, pause = PAUSE) {
    this.#onChange = onChange;
    this.#pause = pause;
  }

  /** Follows the subject that `key` names, or nothing if it is empty. @param {string} key @param {() => Promise<T>} ask @returns {void} */
  follow(key, ask) {
    if (key === this.#key) return;
    this.#key = key;
    this.#ask = key ? ask : null;
    this.value = this.problem = this.#question = null;
    this.refresh();
  }

  /** Asks again if it is time. It never overtakes a slow answer, which would then not be drawn. @returns {void} */
  tick() {
    if (!this.#question && Date.now() >= this.#nextAt) this.refresh();
  }

  /** Asks now, and forgets any question under way. @returns {Promise<void>} */
  async refresh() {
    if (!this.#ask) return;
    const question = (this.#question = { at: Date.now() });
    const answer = await this.#ask().catch(Problem.from);
    if (question !== this.#question) return;
    this.#question = null;
    this.#nextAt = Date.now() + (answer instanceof Problem ? PAUSE : this.#pause);
    if (answer instanceof Problem) this.problem = answer;
    else [this.value, this.problem, this.answeredAt] = [answer, null, Date.now()];
    this.#onChange();
  }

  /** Why its value is not current, if it is not. @returns {string | null} */
  get trouble() {
    if (this.problem && (this.value || !this.problem.isAboutTheOrder)) return this.problem.message;
    return this.#question && Date.now() - this.#question.at > OVERDUE ? "shiponce is slow to answer" : null;
  }
}
