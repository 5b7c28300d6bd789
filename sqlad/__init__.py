"""Find wrong cells in DuckDB tables."""
