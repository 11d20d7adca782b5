#!/usr/bin/env bash
# Makes the C archive, and prints its path: the header, the libraries, pkg-config and CMake files, and the example.
#
#   pack-c.sh OUT [TARGET]    TARGET is one of Rust's, and the default is this machine's
#
#   LIBRARIES   a folder of libraries that are already built, in place of a release build
set -euo pipefail
mkdir -p "${1:?usage: pack-c.sh OUT [TARGET]}"
out=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

target=${2:-$(rustc --print host-tuple)}
version=$(sed -n 's/^version = "\(.*\)".*/\1/p' Cargo.toml)
case $target in
    *-windows-msvc) static=forerun.lib shared=bin/forerun.dll system="advapi32 bcrypt dbghelp ntdll userenv ws2_32" ;;
    *-apple-darwin) static=libforerun.a shared=lib/libforerun.dylib system="" ;;
    *-apple-ios*) static=libforerun.a shared="" system="" ;;
    *-android*) static=libforerun.a shared=lib/libforerun.so system="dl m" ;;
    *-linux-gnu*) static=libforerun.a shared=lib/libforerun.so system="pthread dl m" ;;
    *) echo "pack-c: there is no recipe for $target" >&2 && exit 1 ;;
esac
if [ -z "${LIBRARIES:-}" ]; then
    cargo build --release --locked -p forerun-c ${2:+--target "$2"}
    if [[ $target == *-windows-msvc ]]; then
        # Players may lack the Visual C++ runtime, so the DLL holds its own. The static library uses the game's.
        cargo rustc --release --locked -p forerun-c ${2:+--target "$2"} --lib --crate-type cdylib \
            -- -C target-feature=+crt-static
    fi
    LIBRARIES=${CARGO_TARGET_DIR:-target}/${2:+$2/}release
fi

name=forerun-c-$version-$target
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/$name
mkdir -p "$root"/{examples,include,lib/pkgconfig,lib/cmake/forerun}
cp LICENSE-APACHE LICENSE-MIT "$root"
cp docs/c.md "$root/README.md"
cp bindings/c/include/forerun.h "$root/include"
cp bindings/c/examples/* "$root/examples"
cp "$LIBRARIES/$static" "$root/lib"
if [ -n "$shared" ]; then
    mkdir -p "$root/$(dirname "$shared")"
    cp "$LIBRARIES/$(basename "$shared")" "$root/$shared"
fi
if [[ $target == *-windows-msvc ]]; then
    if grep -qai 'vcruntime[0-9_]*\.dll' "$root/$shared"; then
        echo "pack-c: forerun.dll needs the Visual C++ runtime" >&2 && exit 1
    fi
    cp "$LIBRARIES/forerun.dll.lib" "$root/lib"
fi

fill() {
    sed -e "s|@VERSION@|$version|; s|@STATIC@|$static|; s|@SHARED@|$shared|; s|@SYSTEM_LIBRARIES@|${system// /;}|" \
        -e "s|@SYSTEM_FLAGS@|${system:+-l}${system// / -l}|" "bindings/c/package/$1.in" >"$root/$2/$1"
}
fill forerun.pc lib/pkgconfig
fill forerunConfig.cmake lib/cmake/forerun
fill forerunConfigVersion.cmake lib/cmake/forerun

tar -C "$work" -cf - "$name" | gzip >"$work/archive"
mv "$work/archive" "$out/$name.tar.gz"
echo "$out/$name.tar.gz"
