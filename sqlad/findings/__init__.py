"""What a detector offers, the loop that assigns blame, and the findings that come of it."""
