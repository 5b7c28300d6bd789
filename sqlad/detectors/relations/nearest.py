"""The parent key that an orphan was likely meant to be."""

from collections.abc import Sequence

import numpy as np

from sqlad.detectors.relations.keys import Key
from sqlad.detectors.relations.profiles import PROBES, Family, Query

_MOST_KEYS = 200_000
"""All are fetched and compared."""
_CROWDED = 0.1
"""Of keys that are one edit from another. With more, as among serial numbers, being so near proves nothing."""
_SHORTEST = 4
"""Letters. A shorter code is one edit from too many real ones."""


def nearest_keys(query: Query, key: Key, orphans: Sequence[str]) -> list[str | None]:
    """The one key that differs only in case and spaces or, where keys lie far apart, by one edit."""
    column, parent = key.fields[0], key.profile
    if len(key.fields) > 1 or column.family is not Family.TEXT or not 0 < parent.rows <= _MOST_KEYS:
        return [None] * len(orphans)
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import cdist

    distinct = f"SELECT DISTINCT {column.text} AS k FROM {parent.table.relation} WHERE {column.is_filled}"
    keys = query(f"{distinct} ORDER BY hash(k)")[0].to_pylist()
    plain = [each.strip().casefold() for each in [*orphans, *keys]]
    edits = cdist(
        plain[: len(orphans) + PROBES], plain[len(orphans) :], scorer=OSA.distance, score_cutoff=1, dtype=np.int8
    )
    is_sparse = column.length >= _SHORTEST and np.mean((edits[len(orphans) :] == 1).any(axis=1)) <= _CROWDED
    closest = (np.flatnonzero(row <= (is_sparse and row.min() > 0)) for row in edits[: len(orphans)])
    return [keys[found[0]] if len(found) == 1 else None for found in closest]
