"""The result of an audit, and the HTML page that shows it."""
