"""The model of a function that takes a row: sql/parts/model.sql."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from sqlad.audit.model import Method, Model
from sqlad.engine.call import read_option, require_columns
from sqlad.engine.instance import Instance
from sqlad.engine.udf import Udf, first, or_error
from sqlad.errors import InputError, ModelError

_METHODS = {"laff_check": Method.LAFF, "laff_predict": Method.LAFF, "dlof_check": Method.DLOF}
_RESOLVED = pa.struct([("handle", pa.int64()), ("error", pa.string())])


def resolve(instance: Instance, *arguments: pa.ChunkedArray) -> pa.Array:
    function, references, row, transaction = arguments
    method, is_partial = _METHODS[first(function)], first(function) == "laff_predict"

    def step(reference: pa.Scalar) -> list[int]:
        if not pa.types.is_struct(row.type):
            raise InputError(
                f"{first(function)} takes a whole row; pass a table alias that no column is named like, "
                "or a struct such as {'city': 'Lyon'}."
            )
        fields = {name.lower() for name in row.type.names}
        handle = instance.models.handle(read_option("model", reference), method, fields, is_partial, first(transaction))
        require_part(instance.models.by_handle(handle), method, None if is_partial else row.type.names)
        return [handle]

    if len(references) == 1:
        return or_error(_RESOLVED, partial(step, references[0]))
    distinct = pc.dictionary_encode(references.combine_chunks().cast(pa.string()), "encode")
    return or_error(_RESOLVED, *(partial(step, each) for each in distinct.dictionary)).take(distinct.indices)


def require_part(model: Model, method: Method, fields: Sequence[str] | None) -> None:
    """That the model can serve `method` alone, on rows with these fields if they are given."""
    part, judged = (model.laff, "categorical") if method is Method.LAFF else (model.outliers, "numeric")
    if part is None:
        raise ModelError(f"The model has no {judged} column to judge; see sqlad.columns, and train with roles.")
    if fields is not None:
        require_columns(model, part.uses, fields)


UDFS = [Udf(resolve, _RESOLVED, side_effects=False)]
