"""Builds programs as a user does: from the unpacked release, in a folder outside the checkout."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from programs import BUILT, CHECKOUT, run

TESTS = Path(__file__).parent
DOTNET = os.environ["ENGINES_DOTNET"]
LIBRARY = "libtickwire_native.so"
BUNDLED_GAMES = [
    *("drones", "fruit", "cubes", "tictactoe", "gomoku", "xiangqi", "go", "banqi", "aeroplane"),
    *("chinese-checkers", "riichi", "taiwanese"),
]
WARNINGS = "-Wall -Wextra -Wpedantic -Werror"


def manual(page, language):
    """The first example in this language on one of the engines' pages."""
    return (CHECKOUT / f"docs/engines/{page}.md").read_text().split(f"```{language}\n")[1].split("```")[0]


def cmake(sdk, source, folder, *settings):
    flags = [f"-DCMAKE_C_FLAGS={WARNINGS}", f"-DCMAKE_CXX_FLAGS={WARNINGS}"]
    shutil.copytree(source, folder)
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={sdk}", *flags, *settings, cwd=folder)
    run("cmake", "--build", "build", cwd=folder)
    return folder / "build"


def write_types(folder, game, binary="tickwire"):
    (folder / f"{game}.g.cs").write_text(run(BUILT / binary, "types", "--game", game, "--lang", "csharp"))


def dotnet(folder, *args):
    """With a package cache of its own, so that no earlier build's package is taken for this one."""
    return run(DOTNET, *args, cwd=folder, env={"NUGET_PACKAGES": str(folder.parent / "nuget")})


@dataclass
class Assembly:
    """A program for .NET Standard."""

    file: Path

    @staticmethod
    def build(sdk, folder, name):
        shutil.copy(CHECKOUT / "engines/csharp/Directory.Build.props", folder)
        dotnet(folder, "build", "--configuration", "Release", "--source", sdk, "--output", "out")
        framework = {"name": "Microsoft.NETCore.App", "version": "8.0.0"}
        config = {"runtimeOptions": {"framework": framework, "rollForward": "Major"}}
        (folder / f"out/{name}.runtimeconfig.json").write_text(json.dumps(config))
        return Assembly(folder / f"out/{name}.dll")

    def on(self, runtime, libraries):
        """The command that runs it with the native library in the folder `libraries`."""
        return ["env", f"LD_LIBRARY_PATH={libraries}", DOTNET if runtime == "dotnet" else "mono", self.file]


def probe(sdk, folder):
    """With the types of every bundled game, so that all of them are compiled."""
    shutil.copytree(TESTS / "csharp", folder)
    for game in BUNDLED_GAMES:
        write_types(folder, game)
    write_types(folder, "brawler", "brawler")
    write_types(folder, "specimen", "specimen")
    return Assembly.build(sdk, folder, "Probe")
