# shellcheck shell=bash
# What the scripts share. It finds the programs that they need, and installs what is missing: from Debian, as root, or
# from conda-forge, with micromamba. Source it from the repository's root.
#
#   CHROMIUM          the browser (default: found on PATH)
#   CROSS_PREFIX      where the Rust toolchain for other targets is or goes (default /opt/cross)
#   CROSS_TARGET_DIR  where it builds (default target/cross)
#   STREAM            forerun-lab's stream example (default: built with cargo)

arm=aarch64-unknown-linux-gnu
wasm=wasm32-unknown-unknown
windows=x86_64-pc-windows-msvc
target_dir=$(realpath -m "${CARGO_TARGET_DIR:-target}")
# shellcheck disable=SC2034
profile=$PWD/crates/forerun/tests/fixtures/cars-v1.profile
export DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false

install_packages() {
    if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
        echo "$0: install $*" >&2
        exit 1
    fi
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# install_conda PREFIX PACKAGE...
install_conda() {
    if ! command -v micromamba >/dev/null; then
        echo "$0: install micromamba, or ${*:2} (scripts/tools.sh says where it looks)" >&2
        exit 1
    fi
    local verb=create
    [ ! -d "$1/conda-meta" ] || verb=install
    micromamba "$verb" -qy -p "$1" -c conda-forge "${@:2}"
}

# need PROGRAM PACKAGE: puts a program on the path, from conda-forge if it is not there already.
need() {
    command -v "$1" >/dev/null && return
    local prefix=$target_dir/tools/$1
    [ -d "$prefix/conda-meta" ] || install_conda "$prefix" "$2"
    PATH=$PATH:$prefix/bin:$prefix/lib/dotnet
}

# need_crate PROGRAM VERSION: puts a program from crates.io on the path. It is not optimised, because that takes far
# longer than it saves.
need_crate() {
    local prefix=$target_dir/tools/$1-$2
    [ -x "$prefix/bin/$1" ] || CARGO_INCREMENTAL=0 cargo install -q --locked --debug --root "$prefix" "$1@$2" \
        --config profile.dev.debug=false --config 'profile.dev.package."*".opt-level=0'
    PATH=$prefix/bin:$PATH
}

# Puts ruff and mypy on the path, from PyPI.
need_python_linters() {
    local prefix=$target_dir/tools/python
    if [ ! -x "$prefix/bin/mypy" ]; then
        python3 -m venv "$prefix"
        "$prefix/bin/pip" install --quiet --disable-pip-version-check --no-compile ruff mypy
    fi
    PATH=$prefix/bin:$PATH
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

# Exports CARGO, RUSTC and a target folder for the oldest supported Rust, with $arm, $wasm and $windows. Call it in a
# subshell if the usual Rust is wanted afterwards.
use_cross_rust() {
    local prefix=${CROSS_PREFIX:-/opt/cross}
    if ! ls -d "$prefix"/lib/rustlib/{"$arm","$wasm","$windows"} >/dev/null 2>&1; then
        # The package for Windows asks to be on Windows, which only linking needs.
        CONDA_OVERRIDE_WIN=10 install_conda "$prefix" rust=1.94 "rust-std-$arm" "rust-std-$wasm" "rust-std-$windows"
    fi
    export CARGO="$prefix/bin/cargo" RUSTC="$prefix/bin/rustc" CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc
    export CARGO_TARGET_DIR="${CROSS_TARGET_DIR:-$PWD/target/cross}"
    export CARGO_BUILD_BUILD_DIR="$CARGO_TARGET_DIR"
}

# The same, unless the usual Rust can already build WebAssembly.
use_wasm_rust() {
    [ -d "$(rustc --print sysroot)/lib/rustlib/$wasm" ] || use_cross_rust
}

# Exports STREAM, the program that replays the recorded streams of packets, unless it is set. `cargo test --workspace`
# has built it in CI, and `--workspace` avoids building it again with other features.
need_stream() {
    if [ -z "${STREAM:-}" ]; then
        cargo build -q --locked --workspace --example stream
        STREAM=${CARGO_TARGET_DIR:-target}/debug/examples/stream
    fi
    STREAM=$(realpath "$STREAM")
    export STREAM
}

# The .NET 8 SDK holds .NET Standard 2.1's reference assemblies, which later ones download.
compile_csharp() {
    need dotnet dotnet-sdk=8
    dotnet build --configuration Release --disable-build-servers --verbosity quiet "$@"
}

# Builds the wrapper, the Unity components and their tests into a folder, with the code of the manual's pages.
build_dotnet() {
    mkdir -p "$1/manual"
    extract csharp "$1/manual" cs docs/unity.md
    compile_csharp bindings/dotnet/tests --artifacts-path "$1" -p:Manual="$1/manual"
    # shellcheck disable=SC2034
    dotnet_tests=$1/bin/Forerun.Tests/release_net8.0/Forerun.Tests.dll
    # shellcheck disable=SC2034
    mono_tests=$1/bin/Forerun.Tests/release_netstandard2.1/Forerun.Tests.dll
}

# extract LANGUAGE FOLDER EXTENSION PAGE...: writes the pages' code to FOLDER/1.EXTENSION and so on.
extract() {
    awk -v fence="\`\`\`$1" -v folder="$2" -v extension="$3" '
        /^```/ { file = $0 == fence ? folder "/" ++count "." extension : ""; next }
        file { print >file }' "${@:4}"
}
