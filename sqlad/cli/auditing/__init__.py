"""The steps of `sqlad audit`."""
