-- The start of a function of several tables, in place of `$database`. `$tables` is the tables that it reads.
-- `query` runs the SQL that reads them, which is built while DuckDB binds the call.
-- `now()` has it built again for each transaction, so a prepared statement sees new tables.
-- `typeof` puts off the look-up of the UDF, so that plain DuckDB can import the macro.
_sqlad_call AS (
    SELECT '$function' AS function, $called AS options, current_connection_id() AS connection,
           current_query_id() AS query, [current_database(), current_schema()] AS schema),
_sqlad_stepping AS MATERIALIZED (
    FROM query(CASE WHEN typeof(tables) <> '' THEN system.main._sqlad_reading(
        $tables, [current_database(), current_schema()], epoch_us(now())) END)),
_sqlad_ready AS MATERIALIZED ($wait)
