-- A pass over every row of `$rows`, if the job wants one. `$scans` is two for learning, and then as many
-- over the source as a macro asks for with `$passes(n)`. `$passes(ahead)` asks for one that is dropped where the source
-- is otherwise read only once. The last is `_sqlad_ready`.
_sqlad_pass_$number AS MATERIALIZED (
    WITH _sqlad_stepping AS MATERIALIZED (
        SELECT system.main._sqlad_advance((SELECT job FROM $before), $kinds, current_setting('threads'), sum(taken))
        FROM (
            SELECT system.main._sqlad_scan($row, _sqlad_job) AS taken
            FROM $rows _sqlad_row, (SELECT job AS _sqlad_job FROM $before WHERE wants IN $kinds)
            WHERE $may_run))
    $wait),
