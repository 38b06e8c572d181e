-- One row for each shipment that was ever bought. It holds nothing personal, so a prune leaves it whole.
CREATE TABLE purchases (
    position         INTEGER PRIMARY KEY,
    order_id         TEXT NOT NULL,
    account          TEXT NOT NULL,
    shipment_id      TEXT NOT NULL,
    service          TEXT,
    -- The name of a configured origin, and never an address.
    origin           TEXT,
    grams            BIGINT,
    -- A JSON list.
    tracking_numbers TEXT NOT NULL,
    -- In the currency's minor units. Both are NULL if the carrier did not say.
    cost             BIGINT,
    currency         TEXT,
    -- NULL until it is voided.
    refund           TEXT,
    bought_at        BIGINT NOT NULL,
    -- The day of that at its origin, as 2026-01-31.
    day              TEXT NOT NULL,
    UNIQUE (order_id, account, shipment_id)
);

CREATE INDEX purchases_by_time ON purchases (bought_at, position);
CREATE INDEX purchases_by_refund ON purchases (refund, bought_at, position) WHERE refund IS NOT NULL;
-- Totals are read from this alone, in its order, so that nothing is sorted.
CREATE INDEX purchases_in_groups ON purchases (day, account, service, currency, refund, cost, bought_at);

-- The orders beyond this position have not had their purchases listed yet. The next start does that, and sets it to NULL.
ALTER TABLE ledger ADD COLUMN purchases_listed_to INTEGER DEFAULT 0;
