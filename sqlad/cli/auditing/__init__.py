"""The steps of `sqlad audit`, each a few calls of the SQL functions."""
