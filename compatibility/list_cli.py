"""Runs the command line, and lists its commands, flags, names, exit statuses, columns and JSON keys.

Usage: list_cli.py FORERUN
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

# Between them, these logs and the simulated games have every column of a trace.
LOGS = {
    "flat.log": "time,entity,x,z,vx,vz,yaw\n0,1,0,0,1,0,0\n1,1,1,0,1,0,0\n",
    "pitched.log": "time,entity,x,y,z,yaw,pitch\n0,1,0,0,0,0,0\n1,1,1,0,0,0,0.1\n",
    # It teleports, so `inspect` has a finding.
    "jump.log": "time,entity,x,y,z\n" + "".join(f"{i / 10},1,{i / 10 + 500 * (i > 20)},0,0\n" for i in range(40)),
}
# Each writes the CSV files that it names after a flag.
WRITERS = [
    "simulate cars --cars 2 --duration 20s --rate 20 --out cars.csv --contacts contacts.csv",
    "simulate town --avatars 4 --duration 2s --out town.csv",
    "simulate hands --duration 2s --out hands.csv",
    "simulate hands --duration 2s --orientations --out oriented-hands.csv",
    "convert cars.csv --out converted-cars.csv",
    "convert hands.csv --out converted-hands.csv",
    "convert flat.log --out converted-flat.csv",
    "convert pitched.log --out converted-pitched.csv",
    "predict cars.csv --horizon 100ms --out predicted-cars.csv",
    "predict town.csv --horizon 100ms --out predicted-town.csv",
    "predict oriented-hands.csv --horizon 40ms --out predicted-hands.csv",
    "replay cars.csv --shown shown-cars.csv --packets packets.csv",
    "replay town.csv --shown shown-town.csv",
    "replay oriented-hands.csv --shown shown-hands.csv",
]
JSON_PRINTERS = [
    "inspect jump.log",
    "inspect cars.csv",
    "fit cars.csv --effort 0.01 --out cars.profile",
    "replay cars.csv",
    "compare cars.csv --profile cars.profile",
    # Every paper is printed from one type, and this is the quickest to run.
    "reproduce xr hands.csv",
]
# The keys under these are not listed.
OPAQUE = {
    # Not promised.
    "reproduce --json: .tables",
    # The log's own names.
    "inspect --json: .kinds",
    # They depend on which methods reach the goal. The same keys are listed under `sweeps`.
    "compare --json: .present.best[].setting",
    "compare --json: .delayed.best[].setting",
}
# The error for a wrong name ends with a list of the right ones.
WRONG_NAMES = {
    "predictor": "replay cars.csv --predictor ?",
    "predictor of points": "predict hands.csv --horizon 40ms --out - --predictor ?",
    "blender": "replay cars.csv --blender ?",
}
EXITS = [
    "--help",
    "--version",
    "completions bash",
    "no-such-command",
    "inspect",
    "inspect cars.csv --no-such-flag",
    "replay cars.csv --link no-such-link",
    "replay cars.csv --tolerance far",
    "inspect no-such-file.csv",
    "replay cars.csv --profile cars.csv",
    *WRONG_NAMES.values(),
]


class Cli:
    def __init__(self, binary: Path) -> None:
        self.binary = binary

    def run(self, arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.binary, *arguments.split()], capture_output=True, text=True, check=False, env={})

    def succeed(self, arguments: str) -> str:
        result = self.run(arguments)
        if result.returncode != 0:
            sys.exit(f"`forerun {arguments}` exited with {result.returncode}:\n{result.stderr}")
        return result.stdout

    def list_help(self, command: str = "") -> Iterator[str]:
        text = self.succeed(f"{command} --help")
        yield f"forerun{command}"
        # One entry for each flag or positional argument, up to the next.
        for entry in re.split(r"\n(?= {2,6}(?:-\w, --|--\w|[<\[][A-Z]))", text)[1:]:
            usage = re.split(r"\n|  ", entry.strip())[0]
            # The name of a value is only for people, so keep its place and whether it repeats.
            value = " VALUE" * bool(re.search(r"[<\[]", usage))
            for flag in re.findall(r"--?[a-z][\w-]*|-V", re.split(r"[<\[]", usage)[0]) or [""]:
                yield f"forerun{command} {flag}".rstrip() + value
                if usage.endswith("..."):
                    yield f"forerun{command} {flag}".rstrip() + f"{value}..."
                for choices in re.findall(r"\[possible values: (.*?)\]", entry, re.DOTALL):
                    yield from (f"forerun{command} {flag}".rstrip() + f" {each.strip()}" for each in choices.split(","))
        for commands in re.findall(r"^Commands:\n(.*?)\n\n", text, re.DOTALL | re.MULTILINE):
            for name in re.findall(r"^  (\S+)", commands, re.MULTILINE):
                yield from [f"forerun{command} help"] if name == "help" else self.list_help(f"{command} {name}")

    def list_outputs(self) -> Iterator[str]:
        for name, log in LOGS.items():
            Path(name).write_text(log)
        for arguments in WRITERS:
            self.succeed(arguments)
            for file in re.findall(r"--\w+ (\S+\.csv)", arguments):
                columns = Path(file).read_text().splitlines()[0].split(",")
                yield from (f"column of {arguments.split()[0]}'s {file}: {column}" for column in columns)
        for arguments in JSON_PRINTERS:
            yield from list_keys(f"{arguments.split()[0]} --json: ", json.loads(self.succeed(f"{arguments} --json")))
        for what, arguments in WRONG_NAMES.items():
            names = re.findall(r"(\S+?)(?:,|$)", self.run(arguments).stderr.strip())
            yield from (f"{what}: {name}" for name in names)
        for arguments in EXITS:
            yield f"exit status of forerun {arguments}: {self.run(arguments).returncode}"


def list_keys(path: str, value: object) -> Iterator[str]:
    if path in OPAQUE:
        return
    if isinstance(value, dict):
        for key, child in value.items():
            yield f"{path}.{key}"
            yield from list_keys(f"{path}.{key}", child)
    elif isinstance(value, list):
        for child in value:
            yield from list_keys(f"{path}[]", child)


if __name__ == "__main__":
    cli = Cli(Path(sys.argv[1]).resolve())
    with TemporaryDirectory() as folder, chdir(folder):
        print(*cli.list_help(), *cli.list_outputs(), sep="\n")
