-- The model of a function that takes a row, put in place of `$model`. `$target` is the column to predict, if any.
-- Where every argument is a constant, DuckDB calls this while it plans the query, and not for each row.

coalesce(
    system.main._sqlad_resolve(
        '$function', {'model': model, 'target': $target::VARCHAR}, cast_to_type(NULL, row), epoch_us(now())).handle,
    error(system.main._sqlad_resolve(
        '$function', {'model': model, 'target': $target::VARCHAR}, cast_to_type(NULL, row), epoch_us(now())).error))
