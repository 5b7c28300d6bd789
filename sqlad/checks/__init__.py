"""Small detectors for the errors that real tables hold: placeholders, signs, scales, dates, arithmetic and formats."""

from sqlad.checks.model import ChecksModel, ChecksPlan, plan
from sqlad.checks.notes import NoteTally, TableNote

__all__ = ["ChecksModel", "ChecksPlan", "NoteTally", "TableNote", "plan"]
