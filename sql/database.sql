-- Several tables at once. With a model, `sqlad_rules` reads none.

CREATE MACRO sqlad_audit(
    tables := NULL, exclude := NULL, roles := NULL, seed := NULL, time := NULL, as_of := NULL
) AS TABLE
WITH $database
SELECT unnest(system.main._sqlad_audit(job), max_depth := 2) FROM _sqlad_ready;

COMMENT ON MACRO TABLE sqlad_audit IS 'One row for each problem of every table, and between them, worst first.
Example: FROM sqlad_audit()';


CREATE MACRO sqlad_relationships(tables := NULL, exclude := NULL) AS TABLE
WITH $database
SELECT unnest(system.main._sqlad_relationships(job), max_depth := 2) FROM _sqlad_ready;

COMMENT ON MACRO TABLE sqlad_relationships IS 'One row for each foreign key, declared or found, with its number of orphans.
Example: FROM sqlad_relationships()';


CREATE MACRO sqlad_rules(model := NULL, tables := NULL, exclude := NULL) AS TABLE
WITH $database
SELECT unnest(coalesce(listed.rules, error(listed.error)), max_depth := 2)
FROM (
    SELECT system.main._sqlad_rules(written, epoch_us(now()), job) AS listed
    FROM repeat(model::VARCHAR, 1) _sqlad_model(written), _sqlad_ready);

COMMENT ON MACRO TABLE sqlad_rules IS 'What a stored model has learned, or without one the keys and rules between tables, with how often each holds.
Example: FROM sqlad_rules(''orders'')';
