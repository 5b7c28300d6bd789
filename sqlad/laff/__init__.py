"""LAFF-AD: Bayesian networks predict a categorical cell from the rest of its row."""

from sqlad.laff.model import Edge, LaffModel
from sqlad.laff.options import LaffOptions
from sqlad.laff.results import CHECK, PREDICTION, check, predict
from sqlad.laff.training import plan

__all__ = ["CHECK", "PREDICTION", "Edge", "LaffModel", "LaffOptions", "check", "plan", "predict"]
