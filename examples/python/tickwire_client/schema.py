"""A game's description of its entities and its input, as `Start` carries it."""

import math
from dataclasses import dataclass
from enum import IntEnum

from .postcard import Reader
from .reason import require

Type = IntEnum("Type", "NUMBER ANGLE INTEGER FLAG ENTITY TEXT LIST VECTOR ROTATION", start=0)
# One of a kind's flags.
OPTIONAL_RATES = 4


def nearest(x: float) -> int:
    """Rounds halves away from zero. Python's `round` takes them to the even neighbour."""
    return int(x + math.copysign(0.5, x))


@dataclass
class Field:
    """A whole number of steps of `size`, from `lo` to `hi`. `limit` bounds a text or a list."""

    name: str
    type: Type
    lo: int = 0
    hi: int = 1
    size: float = 1.0
    limit: int = 0
    rate: str | None = None
    has_tolerance: bool = False

    @property
    def bits(self) -> int:
        return (self.hi - self.lo).bit_length()


@dataclass
class Group:
    """Fields that are sent together, by name and in order. A version may leave out `optional_rates`."""

    public: bool
    fields: dict[str, Field]
    optional_rates: frozenset[str] = frozenset()


@dataclass
class Kind:
    name: str
    groups: list[Group]


@dataclass
class Schema:
    tick_rate: int
    seats: int
    kinds: list[Kind]
    input: list[Field]
    neutral: int

    @property
    def seat_bits(self) -> int:
        return (self.seats - 1).bit_length()


def read_schema(r: Reader) -> Schema:
    tick_rate, seats = r.unsigned(), r.unsigned()
    require(tick_rate > 0 and seats > 0, f"a schema has {tick_rate} ticks a second and {seats} seats")
    kinds = r.sequence(lambda: _read_kind(r))
    return Schema(tick_rate, seats, kinds, r.sequence(lambda: _read_field(r)), r.unsigned())


def _read_kind(r: Reader) -> Kind:
    name, fields = r.text(), r.sequence(lambda: _read_field(r))
    spans = r.sequence(lambda: (r.unsigned(), r.unsigned(), r.unsigned()))
    groups = [Group(audience == 0, {f.name: f for f in fields[start:end]}) for audience, start, end in spans]
    flags = r.u8()
    for group in groups:
        for field in group.fields.values():
            require(
                field.rate is None or field.rate in group.fields, f"{field.name}'s rate is not in its group"
            )
        if flags & OPTIONAL_RATES:
            rates = {field.rate for field in group.fields.values() if field.rate is not None}
            group.optional_rates = frozenset(name for name in rates if not group.fields[name].has_tolerance)
    r.take(10)  # Two single bytes and two `f32`s, which guide prediction and do not affect decoding.
    return Kind(name, groups)


def _read_field(r: Reader) -> Field:
    name, variant = r.text(), r.unsigned()
    require(variant < len(Type), f"{name} has the unknown type {variant}")
    field = Field(name, Type(variant))
    match field.type:
        case Type.NUMBER | Type.VECTOR:
            first = r.f64()
            low, high = (first, r.f64()) if field.type is Type.NUMBER else (-first, first)
            field.size = r.f64()
            require(
                field.size > 0 and math.isfinite((abs(low) + abs(high)) / field.size), f"{name} has no range"
            )
            field.lo, field.hi = nearest(low / field.size), nearest(high / field.size)
        case Type.ANGLE:
            steps = 1 << r.u8()
            field.lo, field.hi, field.size = -steps // 2, steps // 2 - 1, math.tau / steps
        case Type.ROTATION:
            bits = r.u8()
            require(4 <= bits <= 20, f"{name} has {bits} bits")
            field.hi = (1 << bits - 1) - 1
            field.lo, field.size = -field.hi, math.sqrt(0.5) / field.hi
        case Type.INTEGER:
            field.lo, field.hi = r.signed(), r.signed()
        case Type.TEXT:
            field.limit = r.unsigned()
        case Type.LIST:
            field.limit, field.lo, field.hi = r.unsigned(), r.signed(), r.signed()
    field.has_tolerance = r.optional(r.f64) is not None
    field.rate = r.optional(r.text)
    return field
