# shellcheck shell=sh
# Finds the programs that checks need. On Debian, as root and with micromamba, it installs what is missing.
# Source it from the repository's root.
#
#   CHROMIUM          the browser (default: found on PATH)
#   CROSS_PREFIX      where the Rust toolchain for other targets is or goes (default /opt/cross)
#   CROSS_TARGET_DIR  where it builds (default target/cross)
#   STREAM            forerun-lab's stream example (default: built with cargo)

arm=aarch64-unknown-linux-gnu
wasm=wasm32-unknown-unknown

install_packages() {
    if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
        echo "$0: install $*" >&2
        exit 1
    fi
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

find_chromium() {
    command -v chromium || command -v chromium-browser || command -v google-chrome
}

# Exports CHROMIUM.
need_chromium() {
    if [ -z "${CHROMIUM:-}" ] && ! CHROMIUM=$(find_chromium); then
        install_packages chromium fonts-liberation
        CHROMIUM=$(find_chromium)
    fi
    export CHROMIUM
}

# Exports CARGO, RUSTC and a target folder for the oldest supported Rust, with $arm and $wasm. Call it in a subshell
# if the usual Rust is wanted afterwards.
use_cross_rust() {
    prefix=${CROSS_PREFIX:-/opt/cross}
    if [ ! -d "$prefix/lib/rustlib/$arm" ] || [ ! -d "$prefix/lib/rustlib/$wasm" ]; then
        if ! command -v micromamba >/dev/null; then
            echo "$0: install micromamba, or set CROSS_PREFIX to a Rust toolchain with $arm and $wasm" >&2
            exit 1
        fi
        if [ -d "$prefix/conda-meta" ]; then verb=install; else verb=create; fi
        micromamba "$verb" -y -q -p "$prefix" -c conda-forge rust=1.94 "rust-std-$arm" "rust-std-$wasm"
    fi
    export CARGO="$prefix/bin/cargo" RUSTC="$prefix/bin/rustc" CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc
    export CARGO_TARGET_DIR="${CROSS_TARGET_DIR:-$PWD/target/cross}"
    export CARGO_BUILD_BUILD_DIR="$CARGO_TARGET_DIR"
}

# The same, unless the usual Rust can already build WebAssembly.
use_wasm_rust() {
    [ -d "$(rustc --print sysroot)/lib/rustlib/$wasm" ] || use_cross_rust
}

# Exports STREAM, the program that records a stream of packets and poses, unless it is set. `cargo test --workspace`
# has built it in CI, and `--workspace` avoids building it again with other features.
need_stream() {
    if [ -z "${STREAM:-}" ]; then
        cargo build -q --locked --workspace --example stream
        STREAM=${CARGO_TARGET_DIR:-target}/debug/examples/stream
    fi
    STREAM=$(realpath "$STREAM")
    export STREAM
}
