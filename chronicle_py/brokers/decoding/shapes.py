"""Fits parsed JSON to a class: keys get the spelling of their fields, and numbers keep their digits.

`fit` returns the very value that it was given if there is nothing to change.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any

from chronicle_py.brokers.decoding.exact_json import Number, parse, write


class Misfit(Exception):
    """A value can be read in more than one way."""

    def __init__(self, problem: str) -> None:
        self.problem = problem
        self.path: list[str] = []


def fold(name: str) -> str:
    """What all spellings of a name have in common."""
    return name.replace("_", "").replace("-", "").casefold()


class Shape:
    """Leaves a value as it is."""

    def fit(self, value: Any) -> Any:
        return value

    def rank(self, value: Any) -> tuple[int, ...]:
        """How well the value suits this member of a union."""
        return (0,)


AS_IT_IS = Shape()


def _fit_at(place: object, shape: Shape, value: Any) -> Any:
    try:
        return shape.fit(value)
    except Misfit as misfit:
        misfit.path.insert(0, str(place))
        raise


def _value_of(number: Number) -> Decimal:
    try:
        return Decimal(bytes(number).decode())
    except InvalidOperation:
        raise Misfit("the number's exponent is out of range") from None


@dataclass(eq=False)
class Fractional(Shape):
    """A `Decimal`, which pydantic reads exactly from text, but from a number through a float."""

    keeps_zeros: bool
    """Whether `19.90` becomes text too, which a validator that expects a number would mind."""
    beside_text: bool
    """Whether a union would take that text for a `str`."""

    def fit(self, value: Any) -> Any:
        if type(value) is not Number or not (exact := _value_of(value)).is_finite():
            return value
        if self.keeps_zeros and not self.beside_text:
            return str(exact)
        if exact == Decimal(repr(float(exact))):
            return value
        if self.beside_text:
            raise Misfit("the number has too many digits for a field that takes text too; send it as text")
        return str(exact)


class Whole(Shape):
    """An `int`, which pydantic reads through a float if it is written with a point."""

    def fit(self, value: Any) -> Any:
        if type(value) is not Number or not (exact := _value_of(value)).is_finite():
            return value
        rounded = float(exact)
        if not rounded.is_integer() or exact == Decimal(rounded):
            return value
        return int(exact) if exact == exact.to_integral_value() else str(exact)


@dataclass(eq=False)
class Items(Shape):
    leading: Sequence[Shape]
    rest: Shape

    def fit(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        leading = self.leading
        fitted = [
            _fit_at(index, leading[index] if index < len(leading) else self.rest, item)
            for index, item in enumerate(value)
        ]
        return value if _same(fitted, value) else fitted


@dataclass(eq=False)
class Values(Shape):
    """A dict, whose keys are data."""

    each: Shape
    leads: bool
    """Whether it comes before any class in its union. Pydantic takes the first of them that fits."""

    def fit(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        fitted = {key: _fit_at("*", self.each, item) for key, item in value.items()}
        return value if _same(fitted.values(), value.values()) else fitted

    def rank(self, value: Any) -> tuple[int, ...]:
        return (0,) if not isinstance(value, dict) else (2,) if self.leads else (1, 1, 0)


@dataclass(eq=False)
class Embedded(Shape):
    """A `Json` field, which takes text, though its class writes it as an object."""

    inner: Shape

    def fit(self, value: Any) -> Any:
        if isinstance(value, dict | list):
            return write(self.inner.fit(value)).decode()
        if not isinstance(value, str) or self.inner is AS_IT_IS:
            return value
        parsed = parse(value, "Json field")
        return value if (fitted := self.inner.fit(parsed)) is parsed else write(fitted).decode()


@dataclass(eq=False)
class OneOf(Shape):
    members: list[Shape] = field(default_factory=list)

    def fit(self, value: Any) -> Any:
        ranks = [member.rank(value) for member in self.members]
        best = max(ranks)
        for member, rank in zip(self.members, ranks, strict=True):
            if rank == best and (fitted := member.fit(value)) is not value:
                return fitted
        return value

    def rank(self, value: Any) -> tuple[int, ...]:
        return max(member.rank(value) for member in self.members)


@dataclass(eq=False)
class Key:
    """A key that one of a class's fields is read from."""

    name: str
    field: str
    shapes: list[Shape]
    """Several, if the alias paths of several fields lead through it."""
    tags: Sequence[object] = ()
    """The values of a `Literal`, which tell the members of a union apart."""


@dataclass(eq=False)
class Fields(Shape):
    """A model, a dataclass or a TypedDict."""

    exact: Mapping[str, Key]
    folded: Mapping[str, Sequence[Key]]
    required: frozenset[str] = frozenset()
    computed: frozenset[str] = frozenset()
    """Published with the message, but refused by its class, or kept as extras."""
    keeps_spelling: bool = False
    """Whether a key stays beside its new spelling, for a before-validator that looks for it."""
    extras: Shape = AS_IT_IS

    def fit(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        fitted, changed = {}, False
        seen: dict[tuple[str, str], str] = {}
        for given, item in value.items():
            keys = self._keys(given)
            if not keys:
                if given not in self.computed:
                    fitted[given] = _fit_at("*", self.extras, item)
                changed = changed or given not in fitted or fitted[given] is not item
                continue
            key = keys[0]
            if len(keys) > 1:
                raise Misfit(f"{given[:50]!r} could be {key.name!r} or {keys[1].name!r}")
            if (other := seen.setdefault((key.field, fold(given)), given)) != given:
                raise Misfit(f"{other[:50]!r} and {given[:50]!r} are both the field {key.field!r}")
            if key.name != given and key.name in value:
                raise Misfit(f"{key.name!r} and {given[:50]!r} are both the field {key.field!r}")
            new = item
            for shape in key.shapes:
                new = _fit_at(key.name, shape, new)
            if self.keeps_spelling:
                fitted[given] = item
            fitted[key.name] = new
            changed = changed or new is not item or key.name != given
        return fitted if changed else value

    def rank(self, value: Any) -> tuple[int, ...]:
        if not isinstance(value, dict):
            return (0,)
        found = [(key, item) for given, item in value.items() for key in self._keys(given)[:1]]
        tagged = all(item in key.tags for key, item in found if key.tags)
        return tagged, self.required <= {key.field for key, _ in found}, len(found), 1

    def _keys(self, given: object) -> Sequence[Key]:
        if not isinstance(given, str):
            return ()
        if given in self.exact:
            return (self.exact[given],)
        return () if given in self.computed else self.folded.get(fold(given), ())


def _same(fitted: Iterable[object], given: Iterable[object]) -> bool:
    return all(new is old for new, old in zip(fitted, given, strict=True))
