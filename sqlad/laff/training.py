"""Plan networks from a sample, and finish them with the counts of all rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlad.arrays import Floats, Ints, Keys
from sqlad.columns.batch import Batch
from sqlad.columns.column import Column, Domain, Role, position_of
from sqlad.columns.hashing import combine, group
from sqlad.errors import InputError
from sqlad.laff import paper
from sqlad.laff.clusters import Clusters, find_clusters
from sqlad.laff.counts import MOST_VALUES, Counts, Shape
from sqlad.laff.family import Family, Network, Table, tables_of
from sqlad.laff.judge import Judge
from sqlad.laff.model import Calibration, LaffModel
from sqlad.laff.networks import Networks
from sqlad.laff.options import LaffOptions
from sqlad.laff.rates import ErrorRates
from sqlad.laff.smoothing import FamilyFit
from sqlad.laff.structure import Parents, Search, parents_first
from sqlad.laff.tune import T
from sqlad.laff.typos import learn_spellings
from sqlad.laff.variables import Variable, choose_columns, keys_in

_NETWORKS = T("nets", 4)
_RATE_ROUNDS = T("rounds", 4)
_RATE_CELLS = 400_000


@dataclass(frozen=True)
class LaffPlan:
    columns: Sequence[Column]
    options: LaffOptions
    targets: tuple[int, ...]
    edges: dict[int, Floats | None]
    """For the column of each variable."""
    sample: Keys
    """Shape (variables, rows), in random order."""
    shapes: tuple[Shape, ...]
    networks: tuple[Network, ...]
    clusters: Clusters | None

    def tally(self) -> Counts:
        return Counts(self.edges, self.shapes, self.clusters)

    def finish(self, tally: Counts, training_rows: int) -> LaffModel:
        variables = tuple(self._variable(number, tally) for number in range(len(self.edges)))
        tables = []
        for shape, counted in tally.families.items():
            codes = [
                variables[member].codes_of(keys) for member, keys in zip(shape.members, counted.members, strict=True)
            ]
            tables.append(tables_of(np.stack(codes), counted.counts))
        counts = [_counts(tables[family][0], variables[v].size) for v, family in enumerate(self.networks[0].families)]
        sample = np.stack([variable.codes_of(keys) for variable, keys in zip(variables, self.sample, strict=True)], 1)
        complete = [not counted.halvings for counted in tally.families.values()]
        is_paper = self.options.rule == "paper"
        typed = [not is_paper and self._may_be_mistyped(variable) for variable in variables]
        spellings, trust = learn_spellings(variables, counts, typed)
        is_open = self._open_variables(variables)
        fits = [
            FamilyFit(shape.members, levels, trust[shape.members[0]], is_open[shape.members[0]])
            for shape, levels in zip(self.shapes, tables, strict=True)
        ]

        def networks_at(rates: Sequence[Floats]) -> Networks:
            families = (Family(fit.members, fit.fit(rates), whole) for fit, whole in zip(fits, complete, strict=True))
            return Networks(variables, tuple(families), self.networks)

        model = (self.targets, self.options.top_n, self.options.endorser_threshold)
        if is_paper:
            networks = networks_at([np.zeros(variable.size + 1) for variable in variables])
            return LaffModel(
                networks,
                *model,
                paper=paper.tune(networks, self._coded_clusters(variables), sample, *model, self.options.seed),
            )
        rates = [ErrorRates(variable, count, training_rows) for variable, count in zip(variables, counts, strict=True)]
        sample = sample[: max(_RATE_CELLS // len(variables), 3_000)]
        numbers, firsts = group(combine(sample.T, len(sample)))
        patterns, copies = sample[firsts], np.bincount(numbers)
        candidates = None
        for _ in range(_RATE_ROUNDS):
            by_value = [rate.by_value for rate in rates]
            networks = networks_at(by_value)
            candidates = candidates or networks.candidates
            judge = Judge(variables, networks.families, self.networks, networks.lookup, candidates, by_value, spellings)
            judged = judge.judge(patterns, np.zeros(patterns.shape, np.bool_))
            row_odds = np.bincount(judged.rows, judged.odds, len(patterns))[judged.rows]
            errors = (judged.odds - judged.typo_odds) / (1 + row_odds) * copies[judged.rows]
            in_tables = np.zeros(len(variables))
            for fit in fits:
                np.maximum.at(in_tables, list(fit.members), fit.errors)
            for number, rate in enumerate(rates):
                mine = judged.variables == number
                rate.update(patterns[judged.rows[mine], number], errors[mine], len(sample), in_tables[number])
        by_value = [rate.by_value for rate in rates]
        return LaffModel(networks_at(by_value), *model, calibration=Calibration(tuple(by_value), tuple(spellings)))

    def _variable(self, number: int, tally: Counts) -> Variable:
        column, edges = list(self.edges.items())[number]
        if edges is not None:
            return Variable(column, edges=edges)
        vocabulary = tally.vocabularies[column]
        if vocabulary.overflowed:
            name = self.columns[column].name
            raise InputError(
                f"Column {name!r} has more than {MOST_VALUES:,} distinct values, the limit for a category; "
                f"give it the role 'key' or exclude it."
            )
        texts = pa.concat_arrays(vocabulary.texts)
        counted = tally.families[self.shapes[self.networks[0].families[number]]]
        counts = np.bincount(vocabulary.table.find(counted.members[0]), counted.counts, len(texts))
        order = pc.sort_indices(pa.table([-counts, texts], ["a", "b"]), [("a", "ascending"), ("b", "ascending")])
        return Variable(column, values=texts.take(order))

    def _may_be_mistyped(self, variable: Variable) -> bool:
        column = self.columns[variable.column]
        return not variable.is_binned and (column.domain is Domain.TEXT or column.held_as_text)

    def _open_variables(self, variables: Sequence[Variable]) -> list[bool]:
        """New values are to be expected of a number, and of a category that moves with time, such as a month's name."""
        is_open = [self.columns[v.column].is_quantity or self.columns[v.column].domain.is_time for v in variables]
        for family, strengths in zip(self.networks[0].families, self.networks[0].strengths, strict=True):
            child, *parents = self.shapes[family].members
            for parent, strength in zip(parents, strengths, strict=True):
                if strength > 0.3 and Role.TIME in (self.columns[variables[v].column].role for v in (child, parent)):
                    is_open[child] = is_open[parent] = True
        return is_open

    def _coded_clusters(self, variables: Sequence[Variable]) -> Clusters | None:
        if not self.clusters:
            return None
        modes = [
            variables[v].codes_of(keys.copy())
            for v, keys in zip(self.clusters.variables, self.clusters.modes.T, strict=True)
        ]
        return replace(self.clusters, modes=np.stack(modes, axis=1))


def _counts(table: Table, size: int) -> Ints:
    return np.bincount(table.codes[0], table.counts, size).astype(np.int64)


def plan(sample: Batch, options: LaffOptions) -> LaffPlan:
    edges = choose_columns(sample)
    targets = _targets(sample.columns, list(edges), options)
    rng = np.random.default_rng(abs(options.seed))
    keys = np.stack([keys_in(sample, column, bins) for column, bins in edges.items()])[:, rng.permutation(len(sample))]
    shapes: dict[Shape, int] = {}

    def network(name: str, search: Search, graph: Sequence[Parents], cluster: int = -1) -> Network:
        families = (shapes.setdefault(Shape((c, *parents), cluster), len(shapes)) for c, parents in enumerate(graph))
        return Network(name, tuple(families), tuple(tuple(search.strengths(c, p)) for c, p in enumerate(graph)))

    search = Search(keys.T)
    graph = search.climb()
    networks, clusters = [network("global", search, graph)], None
    if options.rule == "paper":
        clusters = find_clusters(keys, tuple(child for child, parents in enumerate(graph) if not parents))
        nearest = clusters.nearest(keys) if clusters else np.empty(0)
        for cluster in np.unique(nearest).tolist():
            local = Search(keys[:, nearest == cluster].T)
            networks.append(network(f"local {cluster + 1}", local, local.climb(), cluster))
    else:
        order = parents_first(graph)
        for number in range(1, _NETWORKS):
            order = order[::-1] if number % 2 else rng.permutation(len(graph)).tolist()
            networks.append(network(f"extra {number}", search, search.in_order(order)))
    return LaffPlan(sample.columns, options, targets, edges, keys, tuple(shapes), tuple(networks), clusters)


def _targets(columns: Sequence[Column], chosen: list[int], options: LaffOptions) -> tuple[int, ...]:
    """As variables."""
    names = [column.name for column in columns]
    categories = [position for position, column in enumerate(columns) if column.role is Role.CATEGORY]
    targets = sorted({position_of(name, names, "targets") for name in options.targets or ()}) or categories
    for column in (columns[target] for target in targets if target not in categories):
        raise InputError(
            f"Target {column.name!r} was taken for a {column.role} ({column.note}), not a category; "
            f"set roles := {{{column.name!r}: 'category'}} to check it."
        )
    if not targets:
        raise InputError(
            "The source has no categorical column; set one with roles := {'name': 'category'}, or try dlof_scores."
        )
    return tuple(chosen.index(target) for target in targets)
