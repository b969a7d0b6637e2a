"""C# with a game's exported rules, on a real server behind 150 ms of round trip and 2% loss."""

import json
import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from statistics import quantiles

from programs import BUILT, PATIENCE, Server, run

SECONDS = 12
MATCH = f"[games.brawler]\noptions = {{ seats = 1, crates = 0, seconds = {SECONDS} }}"
BAD_LINK = ["--rtt-ms=150", "--loss=0.02"]
# The clocks settle, and the hero drops to the ground.
WARM_UP_TICKS = 120


def run_and_jump(client, has_ended):
    """The script of `csharp/Predicted.cs`."""
    began = time.monotonic()
    while not has_ended.wait(0.016):
        seconds = time.monotonic() - began
        client.send(
            input={"run": [1, 1, -1, 0, -1, 1, -1][int(seconds / 0.7) % 7], "jump": seconds % 1.3 < 0.1}
        )


def drawn_by_rust(server):
    drawn = []
    has_ended = threading.Event()
    with server.client("brawler", "den", "rust", "--scene", *BAD_LINK) as client:
        script = threading.Thread(target=run_and_jump, args=(client, has_ended), daemon=True)
        script.start()
        for line in map(json.loads, client):
            if line["type"] == "result":
                break
            if line["type"] == "scene":
                heroes = (entity for entity in line["entities"] if entity["kind"] == "hero")
                drawn += [(line["own_tick"], hero["x"], hero["y"]) for hero in heroes]
        has_ended.set()
        script.join()
    return drawn


def drawn_by_csharp(server, probe):
    lines = run(*probe, "brawler", server.address, "den").splitlines()
    return [tuple(map(float, line.split()[1:])) for line in lines]


def truth(server):
    """By tick, from the match file, which a server that is asked to stop writes out whole."""
    server.program.process.terminate()
    server.program.process.wait(PATIENCE)
    [file] = server.data.rglob("*.twm")
    with file.open() as match:
        lines = [line.split() for line in run(BUILT / "hero-truth", stdin=match).splitlines()]
    return {int(tick): (float(x), float(y)) for tick, x, y in lines}


def errors_cm(folder, play):
    """The hundredths of how far the hero was drawn from where the server had it at that moment."""
    with Server(folder, "brawler", MATCH) as server:
        drawn = play(server)
        places = truth(server)
    errors = []
    for moment, x, y in drawn:
        tick, share = int(moment), moment % 1
        if tick > min(places) + WARM_UP_TICKS and tick + 1 in places:
            true = [
                before + (after - before) * share
                for before, after in zip(places[tick], places[tick + 1], strict=True)
            ]
            errors.append(100 * math.dist((x, y), true))
    assert len(errors) > 10 * SECONDS
    return [0, *quantiles(errors, n=100)]


def test_the_brawler_is_predicted_as_well_as_from_rust(tmp_path, probe, sdk, rules):
    ways = {
        "Rust": drawn_by_rust,
        "C#": lambda server: drawn_by_csharp(server, probe.on("dotnet", rules)),
        "C# without rules": lambda server: drawn_by_csharp(server, probe.on("dotnet", sdk / "lib")),
    }
    errors = {name: errors_cm(tmp_path / name, play) for name, play in ways.items()}
    for name, cm in errors.items():
        print(f"{name}: own error {cm[50]:.2f} cm at the median, {cm[90]:.2f} at p90, {cm[99]:.2f} at p99")
    # The tail is made by this machine's stalls, which make inputs late.
    assert errors["C#"][50] < errors["Rust"][50] + 0.5 < 1.5
    assert errors["C# without rules"][50] > 20


def test_fruit_has_the_servers_checksums(server, probe, rules):
    with server.client("fruit", "jar", "ada", "--sync=inputs") as ada:
        ada.next("joined")
        with ThreadPoolExecutor() as pool:
            played = pool.submit(run, *probe.on("mono", rules), "fruit", server.address, "jar")
            # The probe cannot foresee these, and so rolls back.
            while not wait([played], timeout=0.5).done:
                ada.send(command={"drop": 0.3})
        _, sync, checksums, desyncs, rollbacks = played.result().split()
    assert (sync, desyncs) == ("Inputs", "0")
    assert int(checksums) >= 12 and int(rollbacks) > 0
