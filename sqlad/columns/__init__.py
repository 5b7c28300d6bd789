"""What each column is taken for, and its values as text, numbers and hashes."""
