"""Child processes whose lines a test waits for: servers, clients, and the programs under test."""

import json
import os
import queue
import subprocess
import threading
import time
from pathlib import Path

# Only turns a hang into a failure.
PATIENCE = 90
CHECKOUT = Path(__file__).parents[2]
# `cargo xtask engines` names cargo's output folder, and the folder that it has packed as a release does.
BUILT = Path(os.environ["ENGINES_BUILT"])
SDK = Path(os.environ["ENGINES_SDK"])
ENV = {name: value for name, value in os.environ.items() if not name.startswith("TICKWIRE_")}
# Cargo points it at its own output, whose library would be loaded in place of the one under test.
ENV.pop("LD_LIBRARY_PATH", None)
# With its player, a room of cubes then has 1,000 entities.
CROWDED_FLOOR = "[games.cubes]\noptions = { cubes = 999 }"


def run(*command, env=None, **options):
    """Runs a program to its end, and returns what it printed."""
    ran = subprocess.run(
        command,
        check=False,
        env=ENV | (env or {}),
        capture_output=True,
        text=True,
        timeout=3 * PATIENCE,
        **options,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


class Program:
    def __init__(self, *command):
        self.process = subprocess.Popen(
            command, env=ENV, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )
        self.lines = queue.SimpleQueue()
        threading.Thread(target=self.read, daemon=True).start()

    def read(self):
        for line in self.process.stdout:
            self.lines.put(line.rstrip())
        self.lines.put(None)

    def __iter__(self):
        deadline = time.monotonic() + PATIENCE
        while (line := self.lines.get(timeout=PATIENCE)) is not None:
            assert time.monotonic() < deadline, f"waited in vain for {self.process.args}"
            yield line
        raise AssertionError(f"{self.process.args} has ended with {self.process.wait()}")

    def after(self, word):
        """The rest of the next line that starts with this word."""
        return next(line.removeprefix(word).strip() for line in self if line.startswith(word))

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


class Client(Program):
    """Tickwire's own client."""

    def send(self, **line):
        print(json.dumps(line), file=self.process.stdin)

    def next(self, kind, fits=lambda _: True):
        return next(line for line in map(json.loads, self) if line["type"] == kind and fits(line))


class Server:
    def __init__(self, data, binary="tickwire", config=""):
        self.binary = BUILT / binary
        self.data = data
        self.config = data.with_suffix(".toml")
        self.config.write_text(config)
        self.address = "127.0.0.1:0"
        self.start()

    def start(self):
        places = ["--listen", self.address, "--admin", "127.0.0.1:0", "--data", self.data]
        places += ["--config", self.config]
        self.program = Program(self.binary, "serve", "--exit-with-stdin", "--log-level", "warn", *places)
        self.address = self.program.after("listening")

    def crash_and_restart(self):
        self.program.kill()
        self.start()

    def client(self, game, room, name, *flags):
        who = ["--game", game, "--room", room, "--name", name]
        return Client(self.binary, "client", "--server", self.address, *who, *flags)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.program.kill()
