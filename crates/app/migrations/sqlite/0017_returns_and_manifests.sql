-- The order that this one splits, replaces or takes back, and whether it is a return. Both outlast a prune.
ALTER TABLE orders ADD COLUMN parent TEXT;
ALTER TABLE orders ADD COLUMN is_return INTEGER NOT NULL DEFAULT 0;

CREATE TABLE manifests (
    id              TEXT NOT NULL PRIMARY KEY,
    account         TEXT NOT NULL,
    state           TEXT NOT NULL,
    -- The whole manifest as JSON, but for the carrier's own words. Those are apart so that a prune can erase them.
    record          TEXT NOT NULL,
    carrier_message TEXT,
    version         BIGINT NOT NULL,
    updated_at      BIGINT NOT NULL
);

CREATE INDEX manifests_by_state ON manifests (state, id);

-- The labels that manifests hold. The key is what keeps a label off a second one.
CREATE TABLE manifest_labels (
    order_id    TEXT NOT NULL,
    account     TEXT NOT NULL,
    shipment_id TEXT NOT NULL,
    manifest_id TEXT NOT NULL,
    PRIMARY KEY (order_id, account, shipment_id)
);

-- A form's file, or its link until it has been fetched.
CREATE TABLE manifest_files (
    manifest_id TEXT NOT NULL,
    number      BIGINT NOT NULL,
    stored_at   BIGINT NOT NULL,
    link        TEXT,
    content     BLOB,
    PRIMARY KEY (manifest_id, number)
);

CREATE INDEX manifest_files_by_age ON manifest_files (stored_at);
