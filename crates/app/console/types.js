// The shapes of the API's answers. Only the type checker reads this file.

/**
 * @typedef {"unknown" | "rejected" | "failed" | "draft" | "queued" | "sending" | "shipped" | "cancelled"} State
 * @typedef {"quote" | "read" | "ship" | "operate" | "admin"} Role
 * @typedef {"good" | "doubt" | "bad" | "busy" | "idle"} Tone
 * @typedef {Record<string, string | number | boolean | null>} Fields
 * @typedef {{ amount: string, currency: string }} Money
 * @typedef {{ field: string, detail: string }} DraftProblem
 */

/**
 * @typedef {object} Attempt
 * @property {string} kind
 * @property {string} account
 * @property {string} started_at
 * @property {string} summary
 * @property {string | null} class
 * @property {number | null} status
 * @property {boolean} may_have_booked
 * @property {string | null} carrier_message
 */

/**
 * @typedef {object} Shipment
 * @property {string} order_id
 * @property {number} version
 * @property {string | null} parent
 * @property {boolean} is_return
 * @property {State} state
 * @property {boolean} in_doubt
 * @property {string | null} reason
 * @property {string | null} method
 * @property {string} account
 * @property {string | null} service
 * @property {string | null} shipment_id
 * @property {string | null} tracking_number
 * @property {{ status: TrackingStatus, url: string | null, estimated_delivery: string | null } | null} tracking
 * @property {Money | null} cost
 * @property {{ tracking_number: string | null, content_type: string | null, is_form?: true }[]} labels
 * @property {string | null} shipped_at
 * @property {string | null} printed_at
 * @property {DraftProblem | null} problem
 * @property {string | null} label_url
 * @property {string | null} label_problem
 * @property {{ state: "pending" | "done" | "refused" | "unknown", shipment_id: string, reason: string | null } | null} void
 * @property {string[]} duplicate_shipment_ids
 * @property {string[]} voided_shipment_ids
 * @property {string | null} next_attempt_at
 * @property {string | null} quiet_at
 * @property {Fields | null} to
 * @property {Fields | string | null} from
 * @property {Fields | null} parcel
 * @property {Fields[] | null} parcels
 * @property {string | null} box
 * @property {Fields[] | null} items
 * @property {object | null} options
 * @property {object | null} metadata
 * @property {object | null} replacement
 * @property {{ shipment_id: string, state: "pending" | "granted" | "refused" | "unknown" }[]} refunds
 * @property {{ name: string, url: string | null, told_at: string | null } | null} store
 * @property {string[]} attention
 * @property {{ reason: string, what: string, next: string, can_dismiss: boolean }[]} attention_notes
 * @property {boolean} pruned
 * @property {Attempt[]} attempts
 * @property {number} attempts_omitted
 * @property {{ at: string, summary: string, by: string | null }[]} actions
 * @property {string} created_at
 * @property {string} updated_at
 */

/**
 * @typedef {{ shipments: Shipment[], damaged?: string[], next: string | null }} Page
 * @typedef {{ name: string, host: string, state: "connecting" | "first_read" | "ok" | "failing" | "restored" | "changed", reason: string | null,
 *   last_read_at: string | null, orders_to_read: number, orders_to_tell: number, is_written: boolean }} Store
 * @typedef {{ name: string, state: string, mode: "test" | "live" | null, host: string | null, reason: string | null, open_orders: number, can_void: boolean, can_return: boolean }} Account
 * @typedef {{ orders: Record<State, number>, booked_twice: number, in_doubt: number, quote_breaker_open: boolean,
 *   webhooks: { state: string, reason: string | null } | null, manifests: { unknown: number }, accounts: Account[], stores: Store[], token: { name: string, role: Role } }} Status
 * @typedef {{ since: string, purchases: number[], failures: number[], last_purchase_at: string | null,
 *   last_failure_at: string | null }} Day
 * @typedef {{ now: string, needs_person: number, days: Record<string, Day | undefined>,
 *   methods: Record<string, string>, origins: string[], boxes: Box[] }} Overview
 * @typedef {{ name: string, length_cm: string, width_cm: string, height_cm: string }} Box
 * @typedef {{ problem: DraftProblem | null, cost: Money | null, account: string, service: string | null, notes: string[] }} Estimate
 * @typedef {{ line: number, order: { order_id?: string, to?: Fields, parcel?: Fields }, is_repeat: boolean,
 *   state: State | null, problem: DraftProblem | null,
 *   fault: { column: string | null, cause: string } | null }} PreviewRow
 * @typedef {{ marketplace: string | null, unused_columns: string[], rows: PreviewRow[] }} Preview
 */

/**
 * @typedef {"pre_transit" | "in_transit" | "out_for_delivery" | "available_for_pickup" | "delivered" | "exception" | "returning" | "returned"} TrackingStatus
 * @typedef {{ at: string, status: TrackingStatus | null, code: string | null, description: string | null, place: string | null }} TrackingEvent
 * @typedef {{ tracking_number: string, status: TrackingStatus, url: string | null, events: TrackingEvent[] }} Journey
 * @typedef {{ account: string, service: string | null, title: string | null, days: number[] }} ServiceDeliveries
 */

/**
 * @typedef {{ currency: string, labels: number, cost: string, refunded: string, net: string, owed: string, unconfirmed: string }} Amounts
 * @typedef {{ labels: number, voided: number, unknown_cost: number, amounts: Amounts[] }} Total
 * @typedef {{ total: Total, days: (Total & { day: string })[], accounts: (Total & { account: string })[],
 *   services: (Total & { account: string, service: string | null, title: string | null })[], refunds_owed: Total }} Spending
 * @typedef {{ order_id: string, account: string, shipment_id: string, cost: Money | null, day: string }} Purchase
 * @typedef {{ purchases: Purchase[], next: string | null }} Purchases
 */

/**
 * @typedef {{ account: string, note: string | null, closes: { from: Fields | string | null, ship_date: string, order_ids: string[] }[],
 *   held_back: { order_id: string, reason: string }[], missed: string[], later: number }} AccountDay
 * @typedef {{ id: string, state: "pending" | "done" | "refused" | "unknown", account: string, from: Fields | string | null,
 *   order_ids: string[], left_out: string[], forms: { problem: string | null }[], reason: string | null,
 *   carrier_message: string | null, created_at: string }} Manifest
 */

export {};
