"""LAFF-AD: Bayesian networks predict a categorical cell from the rest of its row."""
