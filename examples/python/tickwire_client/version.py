"""One version of a group of fields: its bits, and its values at any later tick."""

from dataclasses import dataclass

from .bits import BitReader
from .reason import require
from .rotation import from_smallest_three, turned
from .schema import Field, Group, Type, nearest

Value = float | int | bool | str | list[int] | list[float] | None
ONE = 1 << 24


@dataclass
class Version:
    """The real fields of tick `start` as `steps`, and the other fields as `plain` values.

    A number or an angle has one count of steps, and a vector three. A rotation has three, and then the index
    of the component that is left out.
    """

    group: Group
    start: int
    steps: dict[str, list[int]]
    plain: dict[str, Value]

    def at(self, tick: int, hz: int) -> dict[str, Value]:
        """Every field, with those that have a rate moved along their trajectories."""
        age = max(-(1 << 27), min((tick - self.start) * 256, 1 << 27))
        return {name: self._value(self.group.fields[name], age, hz) for name in self.steps} | self.plain

    def _value(self, field: Field, age: int, hz: int) -> Value:
        if field.type is Type.ROTATION:
            return self._rotation(field, age, hz)
        if field.type is Type.VECTOR:
            return [self._real(field, axis, age, hz) for axis in range(3)]
        return self._real(field, 0, age, hz)

    def _rotation(self, field: Field, age: int, hz: int) -> list[float]:
        *rest, largest = self.steps[field.name]
        rotation = from_smallest_three(largest, [steps * field.size for steps in rest])
        if field.rate not in self.steps:
            return rotation
        slope = nearest(self.group.fields[field.rate].size / field.size / hz * ONE)
        turn = [steps * slope / ONE * (age / 256) * field.size for steps in self.steps[field.rate]]
        return turned(rotation, turn)

    def _real(self, field: Field, axis: int, age: int, hz: int) -> float:
        fixed = self.steps[field.name][axis] * ONE
        if field.rate in self.steps:
            rate = self.group.fields[field.rate]
            fixed += self.steps[rate.name][axis] * nearest(rate.size / field.size / hz * ONE) * age >> 8
            if rate.rate in self.steps:
                curve = nearest(self.group.fields[rate.rate].size / field.size / (2 * hz * hz) * ONE)
                fixed += self.steps[rate.rate][axis] * curve * age * age >> 16
        if field.type is Type.ANGLE:
            fixed = (fixed - field.lo * ONE) % (ONE << field.bits) + field.lo * ONE
        else:
            fixed = max(field.lo * ONE, min(fixed, field.hi * ONE))
        return fixed / ONE * field.size


def read_version(r: BitReader, group: Group, tick: int) -> Version:
    moves = any(field.rate is not None for field in group.fields.values())
    version = Version(group, tick - r.g(0) if moves else tick, {}, {})
    left_out = group.optional_rates if group.optional_rates and not r.flag() else frozenset()
    for name, field in group.fields.items():
        if name in left_out:
            version.steps[name] = [max(field.lo, min(0, field.hi))] * 3
            continue
        match field.type:
            case Type.NUMBER | Type.ANGLE:
                version.steps[name] = [_read_steps(r, field, field.bits)]
            case Type.VECTOR:
                version.steps[name] = _read_three(r, field) if r.flag() else [0, 0, 0]
            case Type.ROTATION:
                largest = r.u(2)
                version.steps[name] = [*_read_three(r, field), largest]
            case Type.INTEGER:
                version.plain[name] = _read_steps(r, field, field.bits)
            case Type.FLAG:
                version.plain[name] = r.flag()
            case Type.ENTITY:
                version.plain[name] = number - 1 if (number := r.g(8)) else None
            case Type.TEXT:
                version.plain[name] = bytes(r.u(8) for _ in _count(r.g(3), field)).decode(errors="replace")
            case Type.LIST:
                version.plain[name] = [_read_steps(r, field, field.bits or 1) for _ in _count(r.g(2), field)]
    return version


def _read_steps(r: BitReader, field: Field, bits: int) -> int:
    return min(field.lo + r.u(bits), field.hi)


def _read_three(r: BitReader, field: Field) -> list[int]:
    return [_read_steps(r, field, field.bits) for _ in range(3)]


def _count(length: int, field: Field) -> range:
    require(length <= field.limit, f"{field.name} has a length of {length}, above {field.limit}")
    return range(length)
