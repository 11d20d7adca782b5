#!/usr/bin/env bash
# Makes the Unity package's tarball, and prints its path.
#
#   pack-unity.sh OUT RUNTIMES
#
# RUNTIMES holds native libraries as NuGet lays them out, such as linux-x64/native/libforerun.so. The package gets those
# for win-x64, linux-x64, osx (universal), android-arm64 and ios-arm64 that are there.
set -euo pipefail
[ $# = 2 ] || { echo "usage: pack-unity.sh OUT RUNTIMES" >&2 && exit 2; }
runtimes=$(cd "$2" && pwd)
mkdir -p "$1"
out=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

version=$(sed -n 's/.*"version": "\(.*\)".*/\1/p' bindings/unity/package.json)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/package/Net"
cp -R LICENSE-APACHE LICENSE-MIT bindings/unity/{package.json,Runtime,Mirror,Netcode} "$work/package"
cp docs/unity.md "$work/package/README.md"
cp docs/unity-transports.md "$work/package"
cp bindings/dotnet/src/*.cs bindings/unity/Forerun.Net.asmdef "$work/package/Net"
echo -nullable:enable >"$work/package/Net/csc.rsp"
cd "$work/package"

# Unity ignores a package's file that has no .meta. Scenes name scripts by these ids, so each follows from its path.
meta() {
    printf 'fileFormatVersion: 2\nguid: %s\n' "$(echo "forerun $1" | git hash-object --stdin | cut -c 1-32)" >"$1.meta"
}

platform() {
    printf '  - first:\n      %s\n    second:\n      enabled: %s\n      settings: {%s}\n' "$@"
}

# plugin RUNTIME FILE PLATFORM CPU [EDITOR_OS]
plugin() {
    [ -f "$runtimes/$1/native/$2" ] || return 0
    mkdir -p "Plugins/$1"
    cp "$runtimes/$1/native/$2" "Plugins/$1"
    meta "Plugins/$1/$2"
    {
        printf 'PluginImporter:\n  serializedVersion: 2\n  platformData:\n'
        platform "Any: " 0 ""
        platform "$3" 1 "CPU: $4"
        if [ $# = 5 ]; then platform "Editor: Editor" 1 "CPU: $4, OS: $5, DefaultValueInitialized: true"; fi
    } >>"Plugins/$1/$2.meta"
}

plugin win-x64 forerun.dll "Standalone: Win64" x86_64 Windows
plugin linux-x64 libforerun.so "Standalone: Linux64" x86_64 Linux
plugin osx libforerun.dylib "Standalone: OSXUniversal" AnyCPU OSX
plugin android-arm64 libforerun.so "Android: Android" ARM64
plugin ios-arm64 libforerun.a "iPhone: iOS" AnyCPU
[ -d Plugins ] || { echo "pack-unity: $runtimes holds no library for a platform of Unity's" >&2 && exit 1; }

for path in $(find . -mindepth 1 ! -name '*.meta' | cut -c 3-); do
    if [ ! -f "$path.meta" ]; then meta "$path"; fi
    if [ -d "$path" ]; then echo "folderAsset: yes" >>"$path.meta"; fi
done

tar -C "$work" -czf "$work/archive" package
mv "$work/archive" "$out/com.forerun.unity-$version.tgz"
echo "$out/com.forerun.unity-$version.tgz"
