#!/usr/bin/env bash
# Installs forerun in the ways that a user can, outside the checkout, and has each do its main job: the command line
# from git, the crate from `cargo package`, and the C archive. check-web.sh does the same for the npm tarball.
#
#   check-installs.sh            makes release builds, as a user would
#   check-installs.sh --quick    does not optimise, and packs the C libraries that check-native.sh built
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/tools.sh
need cmake cmake
need pkg-config pkg-config

case ${1:-} in
    "") installing=() running=(--release) ;;
    --quick)
        running=(--config profile.dev.opt-level=0 --config 'profile.dev.package."*".opt-level=0'
            --config profile.dev.debug=false --config profile.dev.incremental=false)
        installing=(--debug "${running[@]}")
        export LIBRARIES=${LIBRARIES:-$target_dir/debug}
        ;;
    *) echo "usage: check-installs.sh [--quick]" >&2 && exit 2 ;;
esac
repository=$PWD builds=$target_dir/installs work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

echo "== cargo install --git"
# A repository of the tracked files as they are now, which leaves out whatever only this checkout has.
mkdir "$work/git"
git ls-files -z | tar --null -T - -cf - | tar -C "$work/git" -xf -
cd "$work/git"
git init -q && git add -A && git -c user.name=check -c user.email= commit -qm check
cd "$work"
# Cargo takes a git checkout's crates to be unchanged, so a folder that was used before would give the old program.
rm -rf "$builds"/*/.fingerprint/forerun*
cargo install --locked --git "file://$work/git" forerun-cli --root cli --target-dir "$builds" "${installing[@]}"
forerun=$work/cli/bin/forerun
"$forerun" simulate cars --cars 2 --duration 10s --out play.csv
"$forerun" fit play.csv --effort 0.01 --out play.profile
"$forerun" replay play.csv --profile play.profile | grep 'Error on screen'

echo "== cargo package"
(cd git && cargo package --locked --no-verify -p forerun-infer -p forerun --target-dir "$work/packaged")
mkdir -p game/src game/{forerun,forerun-infer}
tar -C game/forerun --strip-components=1 -xf packaged/package/forerun-[0-9]*.crate
tar -C game/forerun-infer --strip-components=1 -xf packaged/package/forerun-infer-*.crate
ls game/forerun{,-infer}/LICENSE-{APACHE,MIT} >/dev/null
cp git/Cargo.lock game
cat >game/Cargo.toml <<'END'
[package]
name = "game"
edition = "2024"

[dependencies]
forerun = "*"

[patch.crates-io]
forerun.path = "forerun"
forerun-infer.path = "forerun-infer"
END
# The manual's first example, which checks the pose that it draws.
extract rust game rs git/docs/integration.md
{ echo 'fn main() -> Result<(), Box<dyn std::error::Error>> {' && sed 's/^# //' game/1.rs && echo '}'; } \
    >game/src/main.rs
(cd game && cargo run --target-dir "$builds" "${running[@]}" | tail -n 1)

echo "== The C archive"
mkdir c && cd c
tar --strip-components=1 -xf "$("$repository/scripts/pack-c.sh" "$work")"
cmake -S examples -B build -DCMAKE_PREFIX_PATH="$PWD" --log-level=WARNING
cmake --build build
read -ra flags < <(PKG_CONFIG_PATH=lib/pkgconfig pkg-config --cflags --libs forerun)
cc examples/replay.c "${flags[@]}" -lm -o build/replay_pkg_config
"$repository/bindings/c/tests/same-poses.sh" "$forerun" "$profile" build/replay
build/replay_shared "$profile" packets.csv | cmp - drawn.csv
LD_LIBRARY_PATH=lib build/replay_pkg_config "$profile" packets.csv | cmp - drawn.csv
