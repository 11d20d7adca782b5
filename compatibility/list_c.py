"""Lists a C header's constants, types, struct layouts and functions, as GCC sees them.

Usage: list_c.py HEADER
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory


def run(*command: str | Path, source: str = "") -> str:
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout


def layout_printers(code: str) -> Iterator[str]:
    """C statements that print each struct's size and alignment, and each field's type, offset and size."""
    for struct, body in re.findall(r"typedef struct (forerun_\w+) \{(.*?)\}", code, re.DOTALL):
        yield f'printf("{struct}: size %zu, alignment %zu\\n", sizeof({struct}), _Alignof({struct}));'
        for field in body.split(";")[:-1]:
            *words, name = re.findall(r"\w+|\*", field.split("[")[0])
            # Reserved space may be given a meaning, as long as the struct keeps its size.
            if name != "reserved":
                line = f"{struct}.{name}: {' '.join(words)}, offset %zu, size %zu"
                yield f'printf("{line}\\n", offsetof({struct}, {name}), sizeof((({struct} *)0)->{name}));'


def list_header(header: Path, folder: Path) -> Iterator[str]:
    yield from re.findall(r"#define FORERUN_\w+ \S.*", run("gcc", "-E", "-dM", header))
    code = run("gcc", "-E", "-P", header)
    yield from re.findall(r"typedef [\w ]+ forerun_\w+;", code)

    program = f'#include <stdio.h>\n#include "{header}"\nint main(void) {{ {" ".join(layout_printers(code))} }}'
    # -aux-info writes each prototype on one line, without the names of its parameters.
    run("gcc", "-x", "c", "-", "-o", folder / "layouts", "-aux-info", folder / "prototypes", source=program)
    yield from run(folder / "layouts").splitlines()
    yield from re.findall(r"extern (.*\bforerun_\w+ \(.*)", (folder / "prototypes").read_text())


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        print(*list_header(Path(sys.argv[1]).resolve(), Path(temporary)), sep="\n")
