"""The NuGet package, the Unity package and the generated types."""

import shutil
import tarfile

import pytest

import builds
from programs import CROWDED_FLOOR, Program, Server, run

RUNTIMES = ["dotnet", "mono"]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_offline(probe, rules, runtime):
    assert run(*probe.on(runtime, rules), "offline") == "all passed\n"


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_ways_into_a_room(probe, sdk, server, runtime):
    assert run(*probe.on(runtime, sdk / "lib"), "online", server.address) == "all passed\n"


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_frames_of_1000_entities_allocate_nothing(probe, sdk, tmp_path, runtime):
    with Server(tmp_path / "data", config=CROWDED_FLOOR) as server:
        report = run(*probe.on(runtime, sdk / "lib"), "frames", server.address, "floor", "120")
    assert report.split()[2:] == ["entities", "1000", "allocated", "0"]


def test_the_manuals_program_flies_a_drone(sdk, work, server):
    folder = work / "manual"
    builds.dotnet(work, "new", "console", "--no-restore", "--no-update-check", "--output", folder)
    builds.dotnet(folder, "add", "package", "Tickwire", "--source", sdk)
    builds.write_types(folder, "drones")
    (folder / "Program.cs").write_text(builds.manual("csharp", "csharp"))
    builds.dotnet(folder, "build", "--source", sdk, "--output", "out")
    with Program(builds.DOTNET, folder / "out/manual.dll", server.address) as program:
        first = program.after("at")
        assert any(line.startswith("at") and line != f"at {first}" for line in program)


def test_the_unity_package_mirrors_drones_for_a_stand_in_of_unity(sdk, work, server):
    folder = shutil.copytree(builds.TESTS / "unity", work / "unity")
    [package] = sdk.glob("org.tickwire.client-*.tgz")
    with tarfile.open(package) as archive:
        names = set(archive.getnames()) - {"package"}
    # Unity ignores a package's file or folder that has none.
    assert {f"{name}.meta" for name in names if not name.endswith(".meta")} <= names
    run("tar", "-xzf", package, cwd=folder)
    builds.write_types(folder, "drones")
    (folder / "Pilot.cs").write_text(builds.manual("unity", "csharp"))
    player = builds.Assembly.build(sdk, folder, "Player")

    drone, left = run(*player.on("mono", sdk / "lib"), server.address).splitlines()
    assert drone.startswith("drone") and drone != "drone 0 0"
    assert left == "left 0"
