import shutil

import pytest

import builds
from programs import BUILT, SDK, Server


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("engines")
    yield folder
    # The unoptimised static library is large, and pytest would keep several runs' copies.
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def sdk(work):
    return shutil.copytree(SDK, work / "tickwire")


@pytest.fixture(scope="session")
def rules(work):
    """The folder of a native library that has the brawler, fruit, tic-tac-toe and the specimen."""
    (work / "rules").mkdir()
    shutil.copy(BUILT / "libtickwire_test_rules.so", work / "rules" / builds.LIBRARY)
    return work / "rules"


@pytest.fixture(scope="session")
def probe(sdk, work):
    return builds.probe(sdk, work / "probe")


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path / "data") as server:
        yield server
