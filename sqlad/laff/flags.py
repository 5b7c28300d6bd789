"""Variables of two values. A rule about one that has real exceptions looks just like a rule that errors break."""

from collections.abc import Sequence

import numpy as np

from sqlad.arrays import Bools, Ints
from sqlad.laff.variables import Variable

_FEW_FLAGS = 6


def are_flags(variables: Sequence[Variable], counts: Sequence[Ints]) -> Bools:
    """A few stray values do not count."""
    return np.array([not v.is_binned and c[:2].sum() >= 0.99 * c.sum() for v, c in zip(variables, counts, strict=True)])


def caution(members: Sequence[int], is_flag: Bools) -> float:
    """How much likelier a real exception is in a table of these members. Among many flags, many rules hold by luck."""
    return max(1.0, is_flag.sum() / _FEW_FLAGS) if is_flag[list(members)].all() else 1.0
