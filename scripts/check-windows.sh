#!/usr/bin/env bash
# Checks the C library for Windows, as far as that can be done without Microsoft's linker.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh
use_cross_rust
log=$(mktemp)
trap 'rm -f "$log"' EXIT

# The libraries that a linker would be given, with these flags.
needs() {
    "$CARGO" rustc --locked --release --config profile.release.opt-level=0 --target "$windows" -p forerun-c --lib \
        --crate-type staticlib -- -D warnings --print native-static-libs "$@" >"$log" 2>&1 ||
        { cat "$log" >&2 && exit 1; }
    sed -n 's/.*native-static-libs://p' "$log"
}

# A game links what the archive's CMake and pkg-config files list. Every program has kernel32, and its own C runtime.
libraries=$(needs)
[[ $libraries == *msvcrt* ]]
for library in $libraries; do
    [[ $library == *kernel32* || $library == *msvcrt* ]] || grep -q "windows-msvc.*system=.*${library%.lib}" scripts/pack-c.sh
done

# The flag that pack-c.sh gives the DLL alone is enough to take the static C runtime.
libraries=$(needs -C target-feature=+crt-static)
[[ $libraries == *libcmt* && $libraries != *msvcrt* ]]
