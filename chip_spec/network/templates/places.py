"""Errors that name the place where something was written, not the neuron that came of it."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import InitErrorDetails, PydanticCustomError

Model = TypeVar("Model", bound=BaseModel)


def validated(
    model: type[Model], table: Any, place: str, origins: Mapping[str, str] | None = None
) -> Model:
    """Validate a table written at `place`, but for the keys that `origins` puts elsewhere."""
    try:
        return model.model_validate(table)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            origin = (origins or {}).get(str(fault["loc"][0]) if fault["loc"] else "", place)
            message = fault["msg"]
            if origin != place:
                message += f" (for neuron {table.get('name')!r})"
            same = PydanticCustomError(fault["type"], message, fault.get("ctx"))
            location = (origin, *fault["loc"]) if origin else fault["loc"]
            faults.append(InitErrorDetails(type=same, loc=location, input=fault["input"]))
        raise ValidationError.from_exception_data(model.__name__, faults) from None


def relocated(error: PydanticCustomError, place: str) -> PydanticCustomError:
    """An error made by `refuse`, with its key put below `place`."""
    context = dict(error.context or {})
    context["key"] = f"{place}.{context['key']}"
    return PydanticCustomError("refused", "{allowed}", context)
