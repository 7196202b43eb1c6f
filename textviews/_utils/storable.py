"""How a class says what it stores. `textviews.saving` does the storing."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import signature
from typing import Any


@dataclass(frozen=True)
class Kind:
    """A class as files know it."""

    name: str
    cls: type
    attributes: dict[str, str]  # by the name in the file

    def fields_of(self, instance: Any) -> dict[str, Any]:
        """Return what ``instance`` stores. An estimator lacks some of it until it is fitted."""
        stored = self.attributes.items()
        return {name: getattr(instance, each) for name, each in stored if hasattr(instance, each)}

    def fill(self, instance: Any, fields: Mapping[str, Any]) -> Any:
        """Call the constructor with the fields that it takes, and set the others."""
        stored = self.attributes.items()
        values = {each: fields[name] for name, each in stored if name in fields}
        taken = signature(self.cls).parameters.keys() & values.keys()
        instance.__init__(**{each: values.pop(each) for each in taken})
        vars(instance).update(values)
        return instance


KINDS: dict[str | type, Kind] = {}  # by name, and by class


def storable[Class: type](
    kind: str, /, *attributes: str, **renamed: str
) -> Callable[[Class], Class]:
    """Let a class be saved: as ``kind``, with the named attributes and nothing else.

    The names are the file format. After renaming an attribute, write ``name_in_file="attribute"``.
    A field that older files lack needs a default, and one that is no longer named is skipped.
    An estimator also stores its parameters, whose names are public and so stay.

    Examples
    --------
    >>> @storable("example", "slope", shift="intercept")
    ... @dataclass
    ... class Line:
    ...     slope: float
    ...     intercept: float = 0.0
    >>> KINDS[Line].fields_of(Line(2.0))
    {'slope': 2.0, 'shift': 0.0}
    """

    def register(cls: Class) -> Class:
        options = signature(cls).parameters if hasattr(cls, "get_params") else ()
        names = {name: name for name in (*options, *attributes)} | renamed
        KINDS[kind] = KINDS[cls] = Kind(kind, cls, names)
        return cls

    return register


def is_storable(value: object) -> bool:
    """Tell whether this very class is ours. A subclass may behave differently, so it is not."""
    return type(value) in KINDS
