"""Rotations in space, as unit quaternions `[x, y, z, w]`."""

import math


def from_smallest_three(largest: int, rest: list[float]) -> list[float]:
    """The rotation whose component at the index `largest` was left out."""
    length_squared = sum(part * part for part in rest)
    rotation = [*rest[:largest], math.sqrt(max(0.0, 1 - length_squared)), *rest[largest:]]
    return [part / math.sqrt(max(1.0, length_squared)) for part in rotation]


def turned(rotation: list[float], turn: list[float]) -> list[float]:
    """`rotation`, turned further by an axis times an angle, in the world's frame."""
    angle = math.hypot(*turn)
    if angle == 0:
        return rotation
    ax, ay, az = (part * math.sin(angle / 2) / angle for part in turn)
    aw = math.cos(angle / 2)
    bx, by, bz, bw = rotation
    return [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    ]
