"""A frame of 1,000 entities from C#, beside the same from Rust. `cargo xtask engines --bench` runs this."""

import shutil
import statistics
import tempfile
from pathlib import Path

import builds
from programs import BUILT, CROWDED_FLOOR, SDK, Server, run

ROUNDS = 5
FRAMES = "240"


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder) / "data", config=CROWDED_FLOOR) as server,
    ):
        sdk = shutil.copytree(SDK, Path(folder) / "tickwire")
        probe = builds.probe(sdk, Path(folder) / "probe")
        clients = {
            "Rust": [BUILT.with_name("release") / "examples/frames"],
            ".NET": [*probe.on("dotnet", sdk / "lib"), "frames"],
            "Mono": [*probe.on("mono", sdk / "lib"), "frames"],
        }
        times = {name: [] for name in clients}
        for turn in range(ROUNDS):
            for index, (name, client) in enumerate(clients.items()):
                room = f"floor-{turn}-{index}"
                report = run(*client, server.address, room, FRAMES)
                print(name, report, end="", flush=True)
                times[name].append(float(report.split()[1]))
    for name, medians in times.items():
        ratio = statistics.median(ours / rusts for ours, rusts in zip(medians, times["Rust"], strict=True))
        print(f"{name}: {statistics.median(medians):.0f} us a frame, {ratio:.2f} x Rust's (target 1.2)")


if __name__ == "__main__":
    main()
