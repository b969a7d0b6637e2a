"""Each engine's client plays with Tickwire's own, which tells it what to do through the room's chat."""

import json
import math

import pytest

import builds
from programs import BUILT, PATIENCE, Program

# Drones that cruise so slowly that none meets a wall or leaves the other's sight.
OPEN_SKY = ["seats=4", "map=0", "min_speed=0", "cruise_speed=0.25", "max_speed=1"]


@pytest.fixture(scope="module", params=["c", "dotnet", "mono", "bevy"])
def parrot(request, sdk, work):
    if request.param == "c":
        return [builds.cmake(sdk, builds.TESTS / "c", work / "parrot") / "parrot"]
    if request.param == "bevy":
        return [BUILT / "examples/parrot"]
    return [*request.getfixturevalue("probe").on(request.param, sdk / "lib"), "parrot"]


def drone(state, name):
    found = (entity for entity in state["entities"] if entity["kind"] == "drone" and entity["name"] == name)
    return next(found, {})


def await_speed(ada, speed):
    return ada.next("state", lambda state: drone(state, "parrot").get("speed") == pytest.approx(speed))


def test_it_steers_sees_and_chats_and_keeps_its_seat_through_a_crash(parrot, server):
    with server.client("drones", "sky", "ada", *(f"--option={option}" for option in OPEN_SKY)) as ada:
        ada.next("state")
        with Program(*parrot, server.address, "drones", "sky") as program:
            assert program.after("joined") == "1"
            await_speed(ada, 0.25)
            ada.send(chat="throttle 1")
            await_speed(ada, 1)

            ada.send(chat="say Zoë 象棋")
            assert ada.next("chat", lambda line: line["name"] == "parrot")["text"] == "Zoë 象棋"
            ada.send(chat="look")
            seen = [float(axis) for axis in program.after("sees ada").split()]
            truth = drone(ada.next("state"), "ada")
            assert math.dist(seen, (truth["x"], truth["y"])) < 1

            server.crash_and_restart()
            assert program.after("joined") == "1"
            ada.next("joined")
            ada.send(chat="throttle -1")
            await_speed(ada, 0)

            ada.send(chat="bye")
            assert program.process.wait(PATIENCE) == 0
            ada.next("roster", lambda roster: len(roster["players"]) == 1)


def test_it_plays_moves_before_and_after_a_crash(parrot, server):
    def await_ply(ply):
        while json.loads(program.after("view"))["ply"] != ply:
            pass

    with server.client("gomoku", "table", "ada") as ada:
        ada.next("joined")
        with Program(*parrot, server.address, "gomoku", "table") as program:
            await_ply(0)
            ada.send(chat="play h8")
            assert ada.next("view", lambda view: view["ply"] == 1)["moves"] == ["h8"]

            server.crash_and_restart()
            assert program.after("joined") == "1"
            ada.send(command="a1")
            await_ply(2)
            ada.send(chat="play i8")
            assert ada.next("view", lambda view: view["ply"] == 3)["moves"] == ["h8", "a1", "i8"]
