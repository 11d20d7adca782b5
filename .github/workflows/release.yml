# A tag such as v0.1.0 drafts a release with the C archives, the Unity package and the NuGet package.
# Run by hand, it only builds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  native:
    strategy:
      fail-fast: false
      matrix:
        include:
          # In an old Ubuntu's container, since the library needs the glibc that it was linked against.
          - os: ubuntu-24.04
            container: ubuntu:22.04
            target: x86_64-unknown-linux-gnu
            runtime: linux-x64
            library: libforerun.so
          - os: ubuntu-24.04-arm
            container: ubuntu:22.04
            target: aarch64-unknown-linux-gnu
            runtime: linux-arm64
            library: libforerun.so
          - { os: windows-latest, target: x86_64-pc-windows-msvc, runtime: win-x64, library: forerun.dll }
          - { os: macos-latest, target: aarch64-apple-darwin, runtime: osx-arm64, library: libforerun.dylib }
          - { os: macos-15-intel, target: x86_64-apple-darwin, runtime: osx-x64, library: libforerun.dylib }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    env:
      TARGET: ${{ matrix.target }}
      RUNTIME: ${{ matrix.runtime }}
      LIBRARY: ${{ matrix.library }}
    steps:
      - name: Install what a runner has and a container lacks
        if: matrix.container
        run: |
          apt-get update && apt-get install -y --no-install-recommends build-essential ca-certificates cmake curl git
          curl -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - uses: actions/checkout@v5
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - name: Make the archive
        run: |
          scripts/pack-c.sh dist "$TARGET"
          mkdir -p "runtimes/$RUNTIME/native"
          cp "target/$TARGET/release/$LIBRARY" "runtimes/$RUNTIME/native"
      - name: Run the archive's example against the command line
        run: |
          cargo build --release --locked -p forerun-cli --target "$TARGET"
          mkdir unpacked && cd unpacked
          tar --strip-components=1 -xf ../dist/*.tar.gz
          cmake -S examples -B build -DCMAKE_PREFIX_PATH="$PWD" -DCMAKE_RUNTIME_OUTPUT_DIRECTORY_RELEASE="$PWD/bin" \
            -DCMAKE_BUILD_TYPE=Release
          cmake --build build --config Release
          for example in bin/replay bin/replay_shared; do
            ../bindings/c/tests/same-poses.sh "../target/$TARGET/release/forerun" \
              ../crates/forerun/tests/fixtures/cars-v1.profile "$example"
          done
      - uses: actions/upload-artifact@v4
        with:
          name: native-${{ matrix.runtime }}
          path: |
            dist
            runtimes

  packages:
    needs: native
    # For lipo.
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: native-*
          merge-multiple: true
      - uses: actions/setup-dotnet@v5
        with:
          dotnet-version: 8.0.x
      - run: dotnet pack bindings/dotnet/src --output dist -p:Runtimes="$PWD/runtimes" --source https://api.nuget.org/v3/index.json
      - name: Make the Unity package
        run: |
          mkdir -p runtimes/osx/native
          lipo -create runtimes/osx-{arm64,x64}/native/libforerun.dylib -output runtimes/osx/native/libforerun.dylib
          scripts/pack-unity.sh dist runtimes
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: packages
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
      - name: Check that the tag is the packages' version
        run: test -f "com.forerun.unity-${GITHUB_REF_NAME#v}.tgz"
      - run: |
          sha256sum -- * >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
