"""The client against a real server. Each test waits for its outcome, and fails if that never comes."""

import asyncio
import math
import struct
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import mean

import pytest
from conftest import PATIENCE, Server, State, Witness, running, witness
from probe import LossyProbe, Probe

from tickwire_client.connection import Connection, connect
from tickwire_client.pilot import steer
from tickwire_client.reason import Closed
from tickwire_client.session import Join
from tickwire_client.world import Entity

OWNER_FIELDS = {"course", "autopilot", "shots", "next_shot", "expires"}


async def until(connection: Connection, done: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not done():
        assert time.monotonic() < deadline, f"no outcome in {PATIENCE} s"
        await connection.step()


def narrowed(state: State, without: set[str]) -> State:
    """`state` in `f32`, as Tickwire's own client has it, in order of id."""

    def narrow(value: object) -> object:
        return struct.unpack("<f", struct.pack("<f", value))[0] if isinstance(value, float) else value

    return [{k: narrow(e[k]) for k in e.keys() - without} for e in sorted(state, key=lambda e: e["id"])]


@pytest.mark.parametrize(("game", "link"), [("drones", Probe), ("drones", LossyProbe), ("fruit", LossyProbe)])
def test_entities_equal_those_of_the_native_client(server: Server, game: str, link: type[Probe]) -> None:
    room = f"{game}-{link.__name__}"
    agreed: list[State] = []
    differing: list[tuple[State, State]] = []

    def agree_for_long(probe: Probe, seen: Witness) -> bool:
        if game == "fruit":
            seen.send({"command": {"drop": 0.5}})
        for tick in [tick for tick in probe.states if tick < seen.tick and tick in seen.states]:
            ours, theirs = narrowed(probe.states.pop(tick), set()), narrowed(seen.states[tick], OWNER_FIELDS)
            if ours == theirs:
                agreed.append(ours)
            else:
                # The witness does not say when its own state is whole, and on a busy machine the
                # server may hold records back from it. So a difference starts the count again.
                agreed.clear()
                differing.append((ours, theirs))
        ids = list(pairwise({e["id"] for e in state} for state in agreed))
        spawned, despawned = any(b - a for a, b in ids), any(a - b for a, b in ids)
        return len(agreed) >= 30 and spawned and despawned and (link is Probe or probe.gaps >= 3)

    async def watch(seen: Witness) -> None:
        async with connect(server.host, server.port, server.pin, Join(game, "py", room, True), link) as probe:
            assert isinstance(probe, Probe)
            try:
                await until(probe, lambda: agree_for_long(probe, seen))
            except AssertionError:
                for ours, theirs in differing[-1:]:
                    assert ours == theirs
                raise

    with witness(server, game, room, "seats=1" if game == "fruit" else "seats=8") as seen:
        asyncio.run(watch(seen))


def test_tumbling_cubes_equal_those_of_the_native_client(server: Server) -> None:
    def numbers(state: State) -> list[float]:
        fields = [e[key] for e in sorted(state, key=lambda e: e["id"]) for key in ("y", "rotation", "spin")]
        return [part for field in fields for part in (field if isinstance(field, list) else [field])]

    agreed: list[State] = []

    def agree_while_spinning(probe: Probe, seen: Witness) -> bool:
        for tick in [tick for tick in probe.states if tick < seen.tick and tick in seen.states]:
            ours = probe.states.pop(tick)
            if numbers(ours) != pytest.approx(numbers(seen.states[tick]), abs=1e-5):
                agreed.clear()
            elif any(any(e["spin"]) for e in ours):
                agreed.append(ours)
        return len(agreed) >= 30

    async def watch(seen: Witness) -> None:
        join = Join("cubes", "py", "tumbling", True)
        async with connect(server.host, server.port, server.pin, join, Probe) as probe:
            assert isinstance(probe, Probe)
            await until(probe, lambda: agree_while_spinning(probe, seen))

    with witness(server, "cubes", "tumbling", "cubes=25") as seen:
        asyncio.run(watch(seen))


def test_snapshots_shrink_to_deltas_once_acknowledged(server: Server) -> None:
    async def watch() -> None:
        join = Join("drones", "py", "deltas", options='{"seats": 8}')
        async with connect(server.host, server.port, server.pin, join, Probe) as probe:
            assert isinstance(probe, Probe)
            probe.acking = False
            await until(probe, lambda: len(probe.sizes) >= 20)
            # The first snapshot has everything. Until an ack, those after it have each changed entity whole.
            unacknowledged = mean(probe.sizes[1:])
            probe.sizes.clear()
            probe.acking = True
            await until(
                probe, lambda: len(probe.sizes) >= 15 and mean(probe.sizes[-15:]) < unacknowledged / 2
            )

    asyncio.run(watch())


def test_another_client_sees_it_turn_and_fire(server: Server) -> None:
    async def fly(seen: Witness) -> None:
        async with connect(server.host, server.port, server.pin, Join("drones", "py", "steer")) as connection:
            await until(connection, lambda: connection.session.match)
            match = connection.session.match
            assert match

            def own(kind: str) -> State:
                states = list(seen.states.values())
                return [e for state in states for e in state if e["kind"] == kind and e["seat"] == match.seat]

            def turns_at(rate: float) -> bool:
                # Eight snapshots in a row, of two ticks each: no bounce does that, and no autopilot.
                headings = [drone["heading"] for drone in own("drone")[-9:]]
                rates = [math.remainder(b - a, math.tau) * 30 for a, b in pairwise(headings)]
                return rates == pytest.approx([rate] * 8, abs=0.8)

            def knows_its_shots() -> bool:
                drones = [e for e in match.world.entities() if e.kind == "drone" and e.seat == match.seat]
                return any(e.fields["autopilot"] is False and e.fields["shots"] for e in drones)

            match.hold({"turn": 1})
            await until(connection, lambda: turns_at(6))
            match.hold({"turn": -0.5})
            await until(connection, lambda: turns_at(-3))
            assert not own("bullet")
            match.hold({"fire": True})
            await until(connection, lambda: own("bullet") and knows_its_shots())

    with witness(server, "drones", "steer", "seats=8", "damage=0", "map=0") as seen:
        asyncio.run(fly(seen))


def test_the_pilot_turns_towards_the_nearest_drone_and_fires_when_lined_up() -> None:
    def drones(heading: float) -> list[Entity]:
        places = enumerate([(0.0, 0.0), (0.0, -9.0), (0.0, 5.0)])
        return [Entity(i, "drone", i, {"x": x, "y": y, "heading": heading}) for i, (x, y) in places]

    assert steer(drones(0.0), 0) == {"turn": math.pi / 2, "fire": False}
    assert steer(drones(math.pi / 2), 0) == {"turn": 0, "fire": True}


def test_the_command_prints_what_it_sees(server: Server, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(Path(__file__).parents[1])
    flags = [f"--server={server.host}:{server.port}", f"--pin={server.pin}", f"--seconds={PATIENCE}"]
    with running(sys.executable, "-m", "tickwire_client", "--room=hunt", *flags) as process:
        assert process.stdout
        assert any(line.startswith("room hunt, tick") and "7 drone" in line for line in process.stdout)


@pytest.mark.parametrize(
    ("pin", "protocol", "reason"),
    [("0" * 64, 1, "transport: the server's pin is"), (None, 99, "version_mismatch: ")],
)
def test_a_wrong_pin_or_version_is_refused(
    server: Server, pin: str | None, protocol: int, reason: str
) -> None:
    async def dial() -> None:
        join = Join("drones", "py", protocol=protocol)
        async with connect(server.host, server.port, pin or server.pin, join) as connection:
            await until(connection, lambda: connection.session.room)

    with pytest.raises(Closed, match=reason):
        asyncio.run(dial())
