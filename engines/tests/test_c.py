"""The header, the libraries and the C example."""

import pytest

import builds
from programs import CHECKOUT, run

VALGRIND = [
    "valgrind",
    "--quiet",
    "--error-exitcode=9",
    "--leak-check=full",
    "--errors-for-leak-kinds=definite",
]
SUPPRESSIONS = f"--suppressions={CHECKOUT}/examples/c-drones/valgrind.supp"


@pytest.mark.parametrize(("linkage", "runner"), [("shared", [*VALGRIND, SUPPRESSIONS]), ("static", [])])
def test_the_example_plays_drones(sdk, work, server, linkage, runner):
    built = builds.cmake(sdk, CHECKOUT / "examples/c-drones", work / linkage, f"-DLINKAGE={linkage}")
    lines = run(*runner, built / "drones", server.address, "ada", "3").splitlines()
    assert lines[0] == "joined in seat 0"
    assert 'event {"welcome":{"name":"ada"}}' in lines
    assert len({line for line in lines if line.startswith("at ")}) == 3


def test_misuse_gives_errors_and_harms_no_memory(sdk, work, rules):
    built = builds.cmake(sdk, builds.TESTS / "c", work / "misuse", f"-DTickwire_LIBRARY_DIR={rules}")
    assert run(*VALGRIND, "--fair-sched=yes", built / "misuse") == "all refused\n"
