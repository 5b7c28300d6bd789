"""Tell a real class of rows, such as refunds or one dear product, from errors, which fall anywhere."""

import numpy as np

from sqlad.arrays import Bools
from sqlad.columns.batch import Batch
from sqlad.columns.column import Role

_FEWEST_ROWS = 3
_MOST_CATEGORIES = 40


def form_a_class(sample: Batch, marked: Bools, among: Bools, apart_from: tuple[int, ...]) -> bool:
    """Whether some category has values whose rows are nearly all `marked`, and that hold most of the marked rows."""
    if marked.sum() < _FEWEST_ROWS:
        return False
    categories = [i for i, column in enumerate(sample.columns) if column.role is Role.CATEGORY and i not in apart_from]
    for category in categories[:_MOST_CATEGORIES]:
        keys = sample.keys(category)
        held, inside = np.unique(keys[marked], return_counts=True)
        at = np.searchsorted(held, keys[among]).clip(max=len(held) - 1)
        sizes = np.bincount(at[held[at] == keys[among]], minlength=len(held))
        if inside[(inside >= 2) & (inside >= 0.7 * sizes)].sum() >= 0.7 * inside.sum():
            return True
    return False
