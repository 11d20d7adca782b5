#!/usr/bin/env bash
# Times the batch calls for 1,000 entities through C and through C#, each against Rust in the same process.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/tools.sh

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cargo build --release --locked -p forerun-c --lib --example baseline
built=$target_dir/release
cc -O2 -I bindings/c/include bindings/c/bench/batch.c -L "$built" -L "$built/examples" -lforerun -lbaseline -lm \
    -o "$work/batch"
build_dotnet "$work/dotnet"

export LD_LIBRARY_PATH=$built:$built/examples
"$work/batch" "$profile"
dotnet "$dotnet_tests" bench "$profile"
