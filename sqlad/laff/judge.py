"""Run the calibrated rule over rows of codes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sqlad.arrays import Bools, Codes, Floats, Ints
from sqlad.laff.candidates import Candidates
from sqlad.laff.family import Family, Network
from sqlad.laff.lookup import Lookup
from sqlad.laff.odds import Blankets, Errors, Typos, Verdicts, judge_rows
from sqlad.laff.tune import T
from sqlad.laff.typos import NEAREST, Spelling
from sqlad.laff.variables import Variable


class Judged(NamedTuple):
    """The cells whose odds of being wrong are worth noting."""

    rows: Ints
    variables: Ints
    repairs: Ints
    odds: Floats
    repair_odds: Floats
    typo_odds: Floats


def typo_table(wrong: Ints, meant: Ints, rates: Floats) -> tuple[Ints, Typos]:
    """The distinct values of `wrong`, and a row of near values for each."""
    order = np.argsort(wrong, kind="stable")
    distinct, firsts, rows = np.unique(wrong[order], return_index=True, return_inverse=True)
    slots = np.minimum(np.arange(len(order)) - firsts[rows], NEAREST - 1)
    table = Typos(np.zeros((len(distinct), NEAREST), np.int32), np.zeros((len(distinct), NEAREST)))
    table.meant[rows, slots], table.rates[rows, slots] = meant[order], rates[order]
    return distinct, table


_NOTHING = np.empty(0, np.int64)
NO_TYPOS = typo_table(_NOTHING, _NOTHING, np.empty(0))[1]


def value_counts(family: Family, size: int) -> Ints:
    table = family.levels[0].table
    return np.bincount(table.codes[0], table.counts, size).astype(np.int64)


class Judge:
    def __init__(
        self, variables: Sequence[Variable], families: Sequence[Family], networks: Sequence[Network],
        lookup: Lookup, candidates: Candidates, rates: Sequence[Floats], spellings: Sequence[Spelling | None],
    ) -> None:  # fmt: skip
        self.lookup, self._candidates = lookup, candidates
        holders: list[list[int]] = [[] for _ in variables]
        for number, family in enumerate(families):
            for member in family.members:
                holders[member].append(number)
        votes = np.bincount(np.concatenate([network.families for network in networks]), minlength=len(families))
        starts = np.cumsum([0, *map(len, holders)])
        self.blankets = Blankets(starts, np.concatenate(holders), votes, T("pow", 1.0) / len(networks))

        offsets = np.cumsum([0, *(variable.size + 1 for variable in variables)])
        known = [(offsets[i] + s.wrong, s.meant, s.rates) for i, s in enumerate(spellings) if s]
        wrong, self._typos = typo_table(*map(np.concatenate, zip((_NOTHING, _NOTHING, []), *known, strict=True)))
        typo_rows = np.full(offsets[-1], -1, np.int32)
        typo_rows[wrong] = np.arange(len(wrong))
        counts = [value_counts(families[f], v.size + 1) for f, v in zip(networks[0].families, variables, strict=True)]
        gaps = [np.append(variable.gaps, False) for variable in variables]
        self._errors = Errors(
            offsets, np.concatenate(rates), np.concatenate(counts) <= 1, np.concatenate(gaps), typo_rows
        )

    def judge(self, codes: Codes, blamed: Bools, new_typos: Typos = NO_TYPOS) -> Judged:
        verdicts = Verdicts(np.empty((codes.size, 3), np.int64), np.empty((codes.size, 3)))
        scratch = np.empty(2 * codes.shape[1] + self._candidates.room + NEAREST, np.int32)
        filled = judge_rows(
            self.lookup, self.blankets, self._candidates, self._errors, self._typos, new_typos,
            codes, blamed, verdicts, scratch, np.empty(len(self.blankets.votes)),
        )  # fmt: skip
        return Judged(*verdicts.cells[:filled].T.copy(), *verdicts.odds[:filled].T.copy())
