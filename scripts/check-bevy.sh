#!/usr/bin/env bash
# Formats, lints, documents and tests the Bevy plugin, with no window. It needs only Rust.
#
#   --window     also lint the example's window, which takes Bevy's renderer and several minutes more
#   --lightyear  also lint and test benchmarks/lightyear, likewise
set -euo pipefail
cd "$(dirname "$0")/../bindings/bevy"

window=false lightyear=false
for flag in "$@"; do
    case $flag in
    --window) window=true ;;
    --lightyear) lightyear=true ;;
    *) echo "check-bevy: $flag is not --window or --lightyear" >&2 && exit 2 ;;
    esac
done

# One set of features throughout, since Bevy is built again for each.
headless=(--locked --features "renet,replicon,record")
peer=(--manifest-path ../../benchmarks/lightyear/Cargo.toml)
export CARGO_INCREMENTAL=0

cargo fmt --check
cargo fmt --check "${peer[@]}"

# `cargo clippy` and `cargo doc` would check all of Bevy besides building it, which takes half as long again. So clippy
# stands in as this crate's compiler, and rustdoc is given the libraries that were built.
linted() { RUSTC_WORKSPACE_WRAPPER=clippy-driver CLIPPY_ARGS=-Dwarnings cargo "$@" "${headless[@]}"; }
artifacts=$(linted build --lib --test replication --bench frame --message-format json-render-diagnostics)
libraries=()
for name in bevy bevy_renet bevy_replicon forerun forerun_renet forerun_trace log; do
    library=$(grep -o "[^\"]*/deps/lib$name-[0-9a-f]*\.rlib" <<<"$artifacts" | tail -n 1)
    libraries+=(--extern "$name=$library")
done
deps=$(dirname "$library")
CARGO_MANIFEST_DIR=$PWD rustdoc src/lib.rs --crate-name bevy_forerun --edition 2024 -D warnings -o "$deps/../doc" \
    --cfg 'feature="renet"' --cfg 'feature="replicon"' --cfg 'feature="record"' -L "dependency=$deps" "${libraries[@]}"
linted test

if $window; then
    cargo clippy --locked --features example-window --all-targets -- -D warnings
fi
if $lightyear; then
    cargo clippy "${peer[@]}" --locked --release --all-targets -- -D warnings
    cargo test "${peer[@]}" --locked --release
fi
