"""Spells Triton's keys and configurations for the database, as `tunedb import` does."""

import json
from collections.abc import Iterable
from typing import Any

from ._types import Config, Dataset

_TYPE_PREFIX = "torch."


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    try:
        return json.dumps(value, separators=(",", ":"))
    except TypeError:
        return str(value)


def dataset_of(key: Iterable[object]) -> Dataset:
    """Makes the first three positive integers the extents, and what is no type the tag."""
    extents: list[int] = []
    types: list[str] = []
    others: list[str] = []
    for value in key:
        if type(value) is int and value > 0 and len(extents) < 3:
            extents.append(value)
        elif (text := _text(value)).startswith(_TYPE_PREFIX):
            types.append(text.removeprefix(_TYPE_PREFIX))
        else:
            others.append(text)
    return Dataset(extents, ",".join(others), types)


def params_of(config: Any) -> Config:
    """Returns the parameters of a `triton.Config`."""
    return {
        name: value if isinstance(value, int | float) else _text(value)
        for name, value in sorted(config.all_kwargs().items())
        if value is not None
    }
