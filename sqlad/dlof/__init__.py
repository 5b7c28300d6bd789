"""Numeric outliers, and the columns in which they stand out: the dimension-wise local outlier factor."""

from sqlad.dlof.model import DlofModel
from sqlad.dlof.options import DlofOptions
from sqlad.dlof.results import CHECK, SCORE, check, scores, types
from sqlad.dlof.scoring import Recent
from sqlad.dlof.training import DlofPlan, plan

__all__ = ["CHECK", "SCORE", "DlofModel", "DlofOptions", "DlofPlan", "Recent", "check", "plan", "scores", "types"]
