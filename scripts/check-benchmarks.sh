#!/usr/bin/env bash
# Lints the benchmarks' code that the workspace's checks do not reach, and runs a tiny comparison with geckos itself.
# It needs Node.js 20, npm, Python 3.11 and a C compiler. It does not build Lightyear.
#
#   FORERUN_BENCHMARKS   a built forerun-benchmarks (default: built with cargo)
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

shellcheck benchmarks/run benchmarks/inference/run
rustfmt --check --edition 2024 benchmarks/lightyear/src/main.rs
(cd benchmarks/geckos && npm ci --no-audit --no-fund && npm run lint) &
javascript=$!
benchmarks/inference/run --lint
wait "$javascript"

if [[ -z ${FORERUN_BENCHMARKS:-} ]]; then
    cargo build --locked -p forerun-benchmarks
    export FORERUN_BENCHMARKS=${CARGO_TARGET_DIR:-target}/debug/forerun-benchmarks
fi
benchmarks/run --only geckos --effort 0.01 --seeds 1 --out "$work" | tee "$work/table.md"

# geckos fills a gap with a straight line, so on a driving car it is off by more than nothing and less than 5 cm.
awk -F' *[|] *' '$2 == "geckos" { rows++; wrong += !($7 > 0 && $7 < 5) } END { exit wrong || rows != 2 }' "$work/table.md" || {
    echo "check-benchmarks: geckos's error is not plausible" >&2
    exit 1
}
