#!/usr/bin/env bash
# Fails if anything that docs/compatibility.md promises has been removed or changed since the release. Each surface is
# listed as lines of text, and every line in released/ must still be there. cargo-semver-checks also judges the Rust.
#
#   check.sh [SURFACE...]   checks some of rust, bevy, c, csharp, typescript and cli (default: all)
#   check.sh --record       checks them all, then makes HEAD the release that later changes are checked against
#   check.sh --lint         only lints this folder's code
#
#   FORERUN   the binary to list (default: built with cargo)
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/tools.sh
export LC_ALL=C
root=$PWD released=compatibility/released work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
    echo "compatibility: $*" >&2
    exit 1
}

# Prints the lines of the first listing that the second lacks, and fails if there are any.
keeps() {
    [ -s "$1" ] || fail "$1 is missing or empty"
    ! comm -23 <(sort -u "$1") <(sort -u "$2") | grep .
}

# Shows that `keeps` refuses a copy of this listing with a line removed or changed, and accepts one with a line added.
test_keeps() {
    ! keeps "$1" <(sed 1d "$1") >/dev/null || fail "self-test: a removal from $1 was accepted"
    ! keeps "$1" <(sed '$s/$/ changed/' "$1") >/dev/null || fail "self-test: a change to $1 was accepted"
    keeps "$1" <(cat "$1" && echo added) || fail "self-test: an addition to $1 was refused"
}

# The version stays the same between releases, so ask for the rules of a minor release, in which nothing may break.
semver() {
    cargo-semver-checks semver-checks --release-type minor --baseline-rustdoc "$1" --current-rustdoc "$2"
}

# Shows that `semver` refuses a copy of this rustdoc JSON whose types have lost their auto traits.
test_semver() {
    sed 's/"is_negative":false,"is_synthetic":true/"is_negative":true,"is_synthetic":true/g' "$1" >"$work/doctored.json"
    if semver "$1" "$work/doctored.json" &>"$work/refusal" || ! grep -q auto_trait_impl_removed "$work/refusal"; then
        fail "self-test: the loss of Send and Sync was not reported"
    fi
}

# The format of rustdoc's JSON follows the compiler, so the release's is made afresh from the repository's history.
prepare_rust() {
    need_crate cargo-semver-checks 0.51.0
    as_json=(-Z unstable-options --output-format json --document-private-items --document-hidden-items --cap-lints allow)
    mkdir -p "$work/source" "$work/release" "$work/today"
    git archive "$(cat $released/commit)" | tar -C "$work/source" -x
}

# document_crates SOURCE OUT: one crate at a time, so that each has only its default features.
document_crates() (
    cd "$1"
    export CARGO_TARGET_DIR=$target_dir/compatibility CARGO_BUILD_BUILD_DIR=$target_dir/compatibility
    # Both trees share the built dependencies, but cargo would mistake one tree's own crates for the other's.
    cargo clean -q --locked --workspace
    for crate in forerun forerun-trace forerun-renet forerun-replay; do
        # A crate may be newer than the release.
        [ -d crates/$crate ] || continue
        RUSTC_BOOTSTRAP=1 cargo rustdoc -q --locked --lib -p $crate -- "${as_json[@]}"
        mv "$CARGO_TARGET_DIR/doc/${crate/-/_}.json" "$2"
    done
)

# document_bevy SOURCE OUT: both trees are read against today's libraries, so that Bevy is built only once.
document_bevy() {
    CARGO_MANIFEST_DIR=$1/bindings/bevy RUSTC_BOOTSTRAP=1 \
        rustdoc "$1/bindings/bevy/src/lib.rs" "@$work/bevy-flags" "${as_json[@]}" -o "$2"
}

list_crates() {
    for crate in "$@"; do
        if [ -f "$work/release/$crate.json" ]; then
            semver "$work/release/$crate.json" "$work/today/$crate.json" >&2 || broken+=("$crate")
        fi
        python3 compatibility/list_rust.py "$work/today/$crate.json"
    done
}

list_rust() {
    prepare_rust
    document_crates "$work/source" "$work/release"
    document_crates "$root" "$work/today"
    test_semver "$work/release/forerun_renet.json"
    list_crates forerun forerun_trace forerun_renet forerun_replay
}

list_bevy() {
    prepare_rust
    scripts/check-bevy.sh --rustdoc-flags >"$work/bevy-flags"
    document_bevy "$work/source" "$work/release"
    document_bevy "$root" "$work/today"
    list_crates bevy_forerun
}

# check-native.sh checks that the library exports exactly what the header declares.
list_c() {
    python3 compatibility/list_c.py bindings/c/include/forerun.h
}

list_csharp() {
    compile_csharp compatibility/csharp --artifacts-path "$work/dotnet" >&2
    dotnet "$work/dotnet/bin/ListMembers/release/ListMembers.dll"
}

need_node_modules() {
    [ -d bindings/web/node_modules ] || npm --prefix bindings/web ci --no-audit --no-fund >&2
}

list_typescript() {
    need_node_modules
    npm --prefix bindings/web run --silent build:js >&2
    node compatibility/list-typescript.mjs bindings/web/dist/{index,replays,rigs}.d.ts
}

list_cli() {
    [ -n "${FORERUN:-}" ] || cargo build -q --locked -p forerun-cli
    python3 compatibility/list_cli.py "${FORERUN:-$target_dir/debug/forerun}"
}

lint() {
    need_python_linters
    need_node_modules
    cd compatibility
    ruff format --no-cache --check .
    ruff check --no-cache .
    mypy --cache-dir "$work/mypy" .
    PATH=$root/bindings/web/node_modules/.bin:$PATH
    eslint --config ../bindings/web/eslint.config.js ./*.mjs
    prettier --print-width 120 --check ./*.mjs
}

surfaces=(rust bevy c csharp typescript cli) recording=false broken=()
case ${1:-} in
    "") ;;
    --lint) lint; exit ;;
    --record)
        [ -z "$(git status --porcelain)" ] || fail "commit your changes before recording a release"
        recording=true
        ;;
    *) surfaces=("$@") ;;
esac

for surface in "${surfaces[@]}"; do
    [ -f "$released/$surface.txt" ] || fail "there is no surface named $surface"
    echo "== $surface"
    test_keeps "$released/$surface.txt"
    "list_$surface" >"$work/$surface.txt"
    keeps "$released/$surface.txt" "$work/$surface.txt" | sed 's/^/removed or changed: /' || broken+=("$surface")
done
[ ${#broken[@]} = 0 ] || fail "a promise of the release is broken in: ${broken[*]}"

if $recording; then
    for surface in "${surfaces[@]}"; do sort -u "$work/$surface.txt" >"$released/$surface.txt"; done
    git rev-parse HEAD >$released/commit
fi
