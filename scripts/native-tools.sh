# shellcheck shell=bash
# What the scripts for the C and C# bindings share. They source it from the checkout's root.

target_dir=$(realpath -m "${CARGO_TARGET_DIR:-target}")
# shellcheck disable=SC2034
profile=$PWD/crates/forerun/tests/fixtures/cars-v1.profile
export DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false

# need PROGRAM PACKAGE: puts a program on the path, from conda-forge if it is not there already.
need() {
    command -v "$1" >/dev/null && return
    local prefix=$target_dir/tools/$1
    if [ ! -d "$prefix/conda-meta" ]; then
        command -v micromamba >/dev/null || { echo "install $2, or micromamba" >&2 && exit 1; }
        micromamba create -qy -p "$prefix" -c conda-forge "$2"
    fi
    PATH=$PATH:$prefix/bin:$prefix/lib/dotnet
}

# Builds the wrapper, the Unity components and their tests into a folder, with the code of the manual's pages. The .NET
# 8 SDK holds .NET Standard 2.1's reference assemblies, which later ones download.
build_dotnet() {
    need dotnet dotnet-sdk=8
    mkdir -p "$1/manual"
    extract csharp "$1/manual" cs docs/unity.md docs/unity-transports.md
    dotnet build bindings/dotnet/tests --configuration Release --disable-build-servers --verbosity quiet \
        --artifacts-path "$1" -p:Manual="$1/manual"
    # shellcheck disable=SC2034
    dotnet_tests=$1/bin/Forerun.Tests/release/Forerun.Tests.dll
}

# extract LANGUAGE FOLDER EXTENSION PAGE...: writes the pages' code to FOLDER/1.EXTENSION and so on.
extract() {
    awk -v fence="\`\`\`$1" -v folder="$2" -v extension="$3" '
        /^```/ { file = $0 == fence ? folder "/" ++count "." extension : ""; next }
        file { print >file }' "${@:4}"
}
