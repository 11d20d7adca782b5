#!/usr/bin/env bash
# Runs a fuzz target under libFuzzer, on stable Rust. It needs a C++ compiler.
#
#   run.sh TARGET [SECONDS]   TARGET is receiver_intake, sender_intake, profile_loading or trace_reader (default: 900 s)
set -euo pipefail

# Cargo calls this script as its compiler too. Only forerun's own crates report coverage, since counting it in the
# checkers and the libraries takes more time than running the code under test.
if [ -n "${CARGO_CRATE_NAME:-}" ] || [[ ${1:-} == *rustc ]]; then
    flags=()
    if [[ ${CARGO_CRATE_NAME:-} =~ ^forerun(_trace|_infer)?$ ]]; then
        flags=(-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-{level=3,inline-8bit-counters,pc-table})
    fi
    exec "$@" "${flags[@]}"
fi

target=${1:?name a fuzz target} seconds=${2:-900}
cd "$(dirname "$0")"
RUSTC_WRAPPER=$PWD/run.sh cargo build --release --locked --bin "$target"
mkdir -p "corpus/$target" "artifacts/$target"
case $target in
profile_loading) options=(-max_len=30000 -len_control=0) ;;
trace_reader) options=(-max_len=1024 "seeds/$target") ;;
*) options=(-max_len=256 -len_control=0) ;;
esac
"${CARGO_TARGET_DIR:-target}/release/$target" "corpus/$target" "${options[@]}" -entropic=0 \
    -max_total_time="$seconds" -artifact_prefix="artifacts/$target/" -print_final_stats=1
