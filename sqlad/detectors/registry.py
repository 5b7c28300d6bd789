"""Every detector. To add one, write its file and list it here."""

from sqlad.detectors import copies, dependencies, dlof, duplicates, incidents, laff, misplaced
from sqlad.detectors.measures import detached, scatter, spike, units
from sqlad.detectors.measures import training as measures
from sqlad.detectors.rules import (
    contained,
    elapsed,
    far_date,
    format,
    known_domain,
    known_range,
    not_null,
    null_words,
    order,
    placeholder,
    scale,
    sign,
    spreadsheet,
    unreadable,
    worded,
    written_date,
)
from sqlad.detectors.rules.arithmetic import detector as arithmetic
from sqlad.detectors.spelling import training as spelling

DETECTORS = [
    laff.DETECTOR,
    dependencies.DETECTOR,
    misplaced.DETECTOR,
    spelling.DETECTOR,
    measures.DETECTOR,
    scatter.DETECTOR,
    spike.DETECTOR,
    detached.DETECTOR,
    units.DETECTOR,
    copies.DETECTOR,
    dlof.DETECTOR,
    placeholder.DETECTOR,
    far_date.DETECTOR,
    order.DETECTOR,
    elapsed.DETECTOR,
    arithmetic.DETECTOR,
    sign.DETECTOR,
    scale.DETECTOR,
    unreadable.DETECTOR,
    written_date.DETECTOR,
    known_domain.DETECTOR,
    known_range.DETECTOR,
    format.DETECTOR,
    worded.DETECTOR,
    contained.DETECTOR,
    spreadsheet.DETECTOR,
    null_words.DETECTOR,
    not_null.DETECTOR,
    duplicates.DETECTOR,
    incidents.DETECTOR,
]
