#!/usr/bin/env bash
# Formats, lints, documents and tests the Bevy plugin, with no window. It needs only Rust.
#
#   --window         also lint the example's window, which takes Bevy's renderer and several minutes more
#   --lightyear      also lint and test benchmarks/lightyear, likewise
#   --rustdoc-flags  only build, and print what rustdoc needs to read the plugin, one argument on each line
set -euo pipefail
cd "$(dirname "$0")/../bindings/bevy"

window=false lightyear=false only_flags=false
for flag in "$@"; do
    case $flag in
    --window) window=true ;;
    --lightyear) lightyear=true ;;
    --rustdoc-flags) only_flags=true ;;
    *) echo "check-bevy: $flag is not --window, --lightyear or --rustdoc-flags" >&2 && exit 2 ;;
    esac
done

# One set of features throughout, since Bevy is built again for each.
headless=(--locked --features "renet,replicon,record,replay")
peer=(--manifest-path ../../benchmarks/lightyear/Cargo.toml)
export CARGO_INCREMENTAL=0

# `cargo clippy` and `cargo doc` would check all of Bevy besides building it, which takes half as long again. So clippy
# stands in as this crate's compiler, and rustdoc is given the libraries that were built.
linted() { RUSTC_WORKSPACE_WRAPPER=clippy-driver CLIPPY_ARGS=-Dwarnings cargo "$@" "${headless[@]}"; }
artifacts=$(linted build --lib --test replication --bench frame --message-format json-render-diagnostics)
flags=(--crate-name bevy_forerun --edition 2024)
flags+=(--cfg 'feature="renet"' --cfg 'feature="replicon"' --cfg 'feature="record"' --cfg 'feature="replay"')
for name in bevy bevy_renet bevy_replicon forerun forerun_renet forerun_replay forerun_trace log; do
    library=$(grep -o "[^\"]*/deps/lib$name-[0-9a-f]*\.rlib" <<<"$artifacts" | tail -n 1)
    flags+=(--extern "$name=$library")
done
deps=$(dirname "$library")
flags+=(-L "dependency=$deps")
if $only_flags; then
    printf '%s\n' "${flags[@]}"
    exit
fi

cargo fmt --check
cargo fmt --check "${peer[@]}"
CARGO_MANIFEST_DIR=$PWD rustdoc src/lib.rs "${flags[@]}" -D warnings -o "$deps/../doc"
linted test

if $window; then
    cargo clippy --locked --features example-window --all-targets -- -D warnings
fi
if $lightyear; then
    cargo clippy "${peer[@]}" --locked --release --all-targets -- -D warnings
    cargo test "${peer[@]}" --locked --release
fi
