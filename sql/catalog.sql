-- The catalog. A version is one row of `models`, written once, so DELETE and INSERT ... SELECT manage everything.
-- This runs with the schema `sqlad` in use. The views name no schema, so they survive a rename of the database.

CREATE TABLE IF NOT EXISTS models (
    name VARCHAR NOT NULL,
    version INTEGER NOT NULL,
    id UUID NOT NULL,
    methods VARCHAR[] NOT NULL,
    source VARCHAR NOT NULL,
    training_rows BIGINT NOT NULL,
    trained_at TIMESTAMPTZ NOT NULL,
    options JSON NOT NULL,
    format INTEGER NOT NULL,
    columns STRUCT(column_name VARCHAR, role VARCHAR, note VARCHAR, used_by VARCHAR[])[] NOT NULL,
    edges STRUCT(network VARCHAR, parent VARCHAR, child VARCHAR, strength DOUBLE)[] NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (name, version)
);

-- Findings that are fine. Users write it, and every field that is set must match.
CREATE TABLE IF NOT EXISTS accepted (
    column_name VARCHAR,
    value VARCHAR,
    min_value VARCHAR,
    max_value VARCHAR,
    key_column VARCHAR,
    key_value VARCHAR,
    kind VARCHAR,
    model VARCHAR,
    note VARCHAR,
    origin VARCHAR
);

CREATE OR REPLACE VIEW columns AS
SELECT name, version, unnest(columns, max_depth := 2) FROM models;

CREATE OR REPLACE VIEW edges AS
SELECT name, version, unnest(edges, max_depth := 2) FROM models;
