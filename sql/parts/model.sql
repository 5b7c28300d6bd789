-- The model of a function that takes a row, put in place of `$model`.
-- Every argument is a constant, so DuckDB calls this while it plans the query, and not for each row.

coalesce(
    system.main._sqlad_resolve('$function', model, cast_to_type(NULL, row), epoch_us(now())).handle,
    error(system.main._sqlad_resolve('$function', model, cast_to_type(NULL, row), epoch_us(now())).error))
