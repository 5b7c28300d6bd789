"""Numbers that are wrong for their context: a price for its product, a flight's time for its route."""

from sqlad.audit.measures.model import MeasureModel
from sqlad.audit.measures.stored_dlof import as_detector
from sqlad.audit.measures.training import MeasurePlan, plan

__all__ = ["MeasureModel", "MeasurePlan", "as_detector", "plan"]
