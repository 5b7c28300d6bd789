-- The whole audit: every detector on one source.

CREATE MACRO sqlad_train(source, name := NULL, exclude := NULL, roles := NULL, seed := NULL, time := NULL) AS TABLE $store;

COMMENT ON MACRO TABLE sqlad_train IS 'Learn everything that the audit learns from a source, and store it as the next version of a model.
Example: CALL sqlad_train(''orders'')';


CREATE MACRO sqlad_explanations(source, model := NULL, exclude := NULL, roles := NULL, seed := NULL, time := NULL) AS TABLE
WITH $passes(ahead)
SELECT finding.*, record
FROM (
    SELECT unnest(findings) AS finding, record
    FROM (
        SELECT system.main._sqlad_findings($row, (FROM _sqlad_ready)) AS findings,
               $record AS record
        FROM $source _sqlad_row)
    WHERE len(findings) > 0);

COMMENT ON MACRO TABLE sqlad_explanations IS 'One row for each wrong cell of a source, with the likely right value, the reason, and the source row.
Example: FROM sqlad_explanations(''orders'') ORDER BY score DESC';


CREATE MACRO sqlad_anomalies(source, model := NULL, exclude := NULL, roles := NULL, seed := NULL, time := NULL) AS TABLE
WITH $passes(ahead)
SELECT _sqlad_row.*, anomaly.score AS sqlad_score, anomaly.columns AS sqlad_columns, anomaly.reason AS sqlad_reason
FROM (SELECT _sqlad_row, system.main._sqlad_anomaly($row, (FROM _sqlad_ready)) AS anomaly
      FROM $source _sqlad_row)
WHERE anomaly IS NOT NULL;

COMMENT ON MACRO TABLE sqlad_anomalies IS 'Each row of a source that holds a wrong cell, with its score, the columns to blame and the reasons.
Example: FROM sqlad_anomalies(''orders'') ORDER BY sqlad_score DESC';


CREATE MACRO sqlad_summary(
    source, model := NULL, exclude := NULL, roles := NULL, seed := NULL, time := NULL, as_of := NULL
) AS TABLE
WITH $passes(2)
SELECT unnest(system.main._sqlad_summary(job), max_depth := 2) FROM _sqlad_ready;
COMMENT ON MACRO TABLE sqlad_summary IS 'One row for each problem of a source, with like findings grouped, and one for each column that was not judged.
Example: FROM sqlad_summary(''orders'')';


CREATE MACRO sqlad_repaired(
    source, model := NULL, min_confidence := 0.99, fill_gaps := false, exclude := NULL, roles := NULL, seed := NULL,
    time := NULL
) AS TABLE
WITH $passes(ahead)
-- `try` keeps the cell where its type cannot hold the suggestion, as an ENUM that lacks it.
-- The cast is between structs because `cast_to_type` refuses a bare column of the type NULL.
SELECT CASE WHEN _sqlad_fixes[alias(COLUMNS(* EXCLUDE _sqlad_fixes))] IS NULL THEN COLUMNS(* EXCLUDE _sqlad_fixes)
            ELSE coalesce(
                try(cast_to_type({'cell': _sqlad_fixes[alias(COLUMNS(* EXCLUDE _sqlad_fixes))]},
                                 {'cell': COLUMNS(* EXCLUDE _sqlad_fixes)}).cell),
                COLUMNS(* EXCLUDE _sqlad_fixes))
       END
FROM (SELECT *, system.main._sqlad_repairs($row, (FROM _sqlad_ready)) AS _sqlad_fixes
      FROM $source _sqlad_row);

COMMENT ON MACRO TABLE sqlad_repaired IS 'Every row of a source, with the suggestions that are sure enough applied. The source is not changed.
Example: CREATE TABLE clean_orders AS FROM sqlad_repaired(''orders'')';

CREATE MACRO sqlad_changes(
    source, model := NULL, min_confidence := 0.99, fill_gaps := false, exclude := NULL, roles := NULL, seed := NULL,
    time := NULL
) AS TABLE
WITH $passes(ahead)
SELECT change.*, record
FROM (
    SELECT unnest(changes) AS change, record
    FROM (
        SELECT system.main._sqlad_changes($row, (FROM _sqlad_ready)) AS changes, $record AS record
        FROM $source _sqlad_row)
    WHERE len(changes) > 0);
COMMENT ON MACRO TABLE sqlad_changes IS 'One row for each cell that sqlad_repaired changes: the old value, the new one, why, and the source row.
Example: FROM sqlad_changes(''orders'')';
