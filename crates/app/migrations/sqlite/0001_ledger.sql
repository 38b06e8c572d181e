-- Times are microseconds since 1970, and durations are microseconds.

CREATE TABLE orders (
    position        INTEGER PRIMARY KEY,
    order_id        TEXT NOT NULL UNIQUE,
    version         INTEGER NOT NULL,
    state           TEXT NOT NULL,
    reason          TEXT,
    in_doubt        INTEGER NOT NULL,
    digest          BLOB NOT NULL,
    details         TEXT,
    key_number      INTEGER NOT NULL,
    key_spent       INTEGER NOT NULL,
    request         TEXT,
    on_doubt        TEXT,
    key_retention   INTEGER,
    first_sent_at   INTEGER,
    attempts_used   INTEGER NOT NULL,
    ages_from       INTEGER NOT NULL,
    due_at          INTEGER,
    wake_job        INTEGER,
    running_kind    TEXT,
    running_since   INTEGER,
    quiet_since     INTEGER,
    shipment_id     TEXT,
    tracking_number TEXT,
    label_url       TEXT,
    duplicates      TEXT,
    last_entry      INTEGER NOT NULL,
    created_at      INTEGER NOT NULL,
    updated_at      INTEGER NOT NULL
) STRICT;

CREATE INDEX orders_by_state ON orders (state, position);
CREATE INDEX orders_due ON orders (state, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX orders_booked_twice ON orders (position) WHERE duplicates IS NOT NULL;

-- Ended attempts, and what operators did.
CREATE TABLE history (
    order_id        TEXT NOT NULL,
    number          INTEGER NOT NULL,
    kind            TEXT NOT NULL,
    key_number      INTEGER NOT NULL,
    started_at      INTEGER NOT NULL,
    ended_at        INTEGER NOT NULL,
    class           TEXT,
    may_have_booked INTEGER NOT NULL,
    status          INTEGER,
    shipment_id     TEXT,
    detail          TEXT,
    carrier_message TEXT,
    PRIMARY KEY (order_id, number)
) STRICT, WITHOUT ROWID;

-- One row.
CREATE TABLE ledger (
    -- How long a shipment breaker has been open in all, and the end of the last time counted.
    outage_total INTEGER NOT NULL,
    outage_end   INTEGER NOT NULL,
    -- Whether its carrier is the built-in sandbox. The first start decides.
    is_sandbox   INTEGER
) STRICT;

INSERT INTO ledger VALUES (0, 0, NULL);
