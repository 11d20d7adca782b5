#!/usr/bin/env bash
# Checks the C and C# bindings, the Unity package, their pages in the manual, and the release workflow. What it needs
# beyond Rust and gcc comes from conda-forge, if it is missing.
#
#   BUILT   a folder that holds libforerun, forerun and examples/stream, in place of a debug build
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/tools.sh
need valgrind valgrind
need actionlint actionlint
need mono mono

if [ -z "${BUILT:-}" ]; then
    # The features of `cargo test --workspace`, so that what it built is used again.
    cargo build --locked --workspace --lib --bin forerun --example stream
    BUILT=$target_dir/debug
fi
repository=$PWD c=$PWD/bindings/c work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LD_LIBRARY_PATH=$BUILT
"$BUILT/examples/stream" expand "$work/stream.txt"

echo "== The release workflow, and the versions that it publishes"
actionlint
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
grep -qF "<Version>$version<" bindings/dotnet/src/Forerun.Net.csproj
grep -qF "\"version\": \"$version\"" bindings/unity/package.json

echo "== C"
extract c "$work" c docs/c.md
warnings=(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -I "$c/include")
c++ -std=c++11 "${warnings[@]}" -x c++ "$work/1.c" -L "$BUILT" -lforerun -o "$work/1-c++"
for source in "$work/1.c" "$c"/tests/*.c "$c/examples/replay.c"; do
    cc -std=c99 -g -pthread "${warnings[@]}" "$source" -L "$BUILT" -lforerun -lm -o "$work/$(basename "$source" .c)"
done
cc -std=c99 -fsyntax-only "${warnings[@]}" "$c/bench/batch.c" crates/forerun-compare/tests/fixtures/setting.c
# The library exports what the header declares, and nothing else.
diff <(nm -D --defined-only --format=just-symbols "$BUILT/libforerun.so" | sort) \
    <(grep -v '^ *\(//\|/\?\*\)' "$c/include/forerun.h" | grep -o 'forerun_[a-z_]*(' | tr -d '(' | sort)

cd "$work"
clean=(valgrind --quiet --error-exitcode=1 --leak-check=full --show-leak-kinds=all --errors-for-leak-kinds=all)
"${clean[@]}" ./1 >quick-start.txt
./1-c++ | cmp - quick-start.txt
[ "$(tail -n 1 quick-start.txt)" = "draw 7 at x = 2000" ]
"${clean[@]}" ./errors "$profile"
"${clean[@]}" ./features recording.csv
"${clean[@]}" ./channels
"${clean[@]}" ./control
"${clean[@]}" ./rigs
"${clean[@]}" ./patches "$profile"
"${clean[@]}" ./replays match.replay
./axes
"${clean[@]}" ./level
"${clean[@]}" ./threads
./stream "$profile" stream.txt
"$c/tests/same-poses.sh" "$BUILT/forerun" "$profile" "${clean[@]}" ./replay

echo "== C# and Unity"
cd "$repository"
build_dotnet "$work/dotnet"
mkdir "$work/mono"
(cd "$work" && dotnet "$dotnet_tests" test "$profile" stream.txt "$c/include/forerun.h")
(cd "$work/mono" && mono "$mono_tests" test "$profile" ../stream.txt "$c/include/forerun.h")

mkdir -p "$work/runtimes/linux-x64/native"
cp "$BUILT/libforerun.so" "$work/runtimes/linux-x64/native"
tar -C "$work" -xf "$(scripts/pack-unity.sh "$work" "$work/runtimes")"
for file in Plugins/linux-x64/libforerun.so Net/Sender.cs Runtime/ReplicatedTransform.cs \
    {Mirror/Mirror,Netcode/Netcode}Transform.cs; do
    grep -q '^guid: [0-9a-f]\{32\}$' "$work/package/$file.meta"
done
# Scenes that users have saved refer to the component by this id.
grep -q 'guid: 657574da311fda98be585bc1582ec178' "$work/package/Runtime/ReplicatedTransform.cs.meta"
