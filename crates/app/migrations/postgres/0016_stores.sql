-- Each store that has been read. Its orders know it by its key, which outlasts a change of name or host.
CREATE TABLE stores (
    store_key    TEXT NOT NULL PRIMARY KEY,
    -- It has none once another store has taken its name.
    name         TEXT UNIQUE,
    host         TEXT NOT NULL,
    -- When it first answered, by its own clock.
    connected_at BIGINT,
    -- How far its changes have been listed, as JSON, and when a poll last reached their end.
    progress     TEXT,
    last_read_at BIGINT
);

-- Polls overlap, so these are the changes that have been seen and may be listed again.
CREATE TABLE store_changes (
    store_key   TEXT NOT NULL,
    store_order TEXT NOT NULL,
    changed_at  BIGINT NOT NULL,
    -- If the order could still change within the same second, when to read it once more.
    reread_at   BIGINT,
    PRIMARY KEY (store_key, store_order, changed_at)
);

-- After a restore no store is called until an operator says that no other copy is running.
ALTER TABLE ledger ADD COLUMN stores_paused_at BIGINT;
ALTER TABLE ledger ADD COLUMN stores_resumed_at BIGINT;

-- An order's link to its store as JSON, and those parts of it by which orders are found.
ALTER TABLE orders ADD COLUMN store TEXT;
ALTER TABLE orders ADD COLUMN store_key TEXT;
ALTER TABLE orders ADD COLUMN store_order TEXT;
ALTER TABLE orders ADD COLUMN store_alarm_at BIGINT;

CREATE INDEX orders_by_store ON orders (store_key, store_order) WHERE store_key IS NOT NULL;
CREATE INDEX orders_by_store_alarm ON orders (store_alarm_at) WHERE store_alarm_at IS NOT NULL;
