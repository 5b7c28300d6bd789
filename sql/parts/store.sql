-- The body of every training function, put in place of `$store`.
-- The WHERE clause makes DuckDB store the version even for `SELECT count(*)`, which reads no column.

WITH $passes,
_sqlad_stored AS MATERIALIZED (SELECT system.main._sqlad_store(job) AS step FROM _sqlad_ready)
SELECT stored.* FROM (SELECT step.stored FROM _sqlad_stored WHERE coalesce(step.stored.version, error(step.error)) > 0)
