-- The rows that `$written` names, put in place of `$source` and `$training`.
-- A file's name is quoted, or DuckDB takes 'orders.csv' for a table `csv` and finds the Python module of that name.

query_table(cast_to_type(
    regexp_replace($written::VARCHAR, '^[^"]+\.(csv|tsv|json|jsonl|ndjson|parquet)\z', '"\0"', 'i'), $written))
