#!/usr/bin/env bash
# Checks that other CPUs give the same bits: the network's kernels alone, and every pose of the recorded streams.
# check-web.sh replays one of them in WebAssembly. tools.sh says what is installed, and where.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh

missing=
command -v qemu-aarch64 >/dev/null || missing="$missing qemu-user"
command -v aarch64-linux-gnu-gcc >/dev/null || missing="$missing gcc-aarch64-linux-gnu"
[ -f /usr/aarch64-linux-gnu/lib/crt1.o ] || missing="$missing libc6-dev-arm64-cross"
command -v node >/dev/null || missing="$missing nodejs"
# shellcheck disable=SC2086
[ -z "$missing" ] || install_packages $missing

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/here" "$work/arm"

need_stream
# On every path that this CPU has. QEMU has no AVX-512, so only a CPU with it can check those kernels.
"$STREAM" verify
# On a CPU with nothing past SSE2, whose own choice of kernel differs.
qemu-x86_64 -cpu Opteron_G1 "$STREAM" verify

use_cross_rust
# Only the runtime is optimised, since nothing else makes a pose.
build() {
    target=$1 flags=$2
    shift 2
    for crate in forerun forerun-infer glam libm; do
        set -- "$@" --config "profile.release.package.$crate.opt-level=3"
    done
    RUSTFLAGS="-D warnings $flags" "$CARGO" build -q --locked --release --config profile.release.opt-level=0 \
        --target "$target" "$@"
}
on_arm() {
    example=$1
    shift
    qemu-aarch64 -L /usr/aarch64-linux-gnu "$CARGO_TARGET_DIR/$arm/release/examples/$example" "$@"
}

build $arm "-C linker=aarch64-linux-gnu-gcc" -p forerun-infer --example same_bits -p forerun-lab --example stream
on_arm same_bits
on_arm stream verify
"$STREAM" record "$work/here"
on_arm stream record "$work/arm"
diff -qr "$work/here" "$work/arm"
echo "aarch64: the sender makes the same packets"

# This target cannot print: a failed check traps, and Node exits with an error.
build $wasm "-C target-feature=+simd128" -p forerun-infer --example same_bits
node -e '
const module = new WebAssembly.Module(require("fs").readFileSync(process.argv[1]));
if (new WebAssembly.Instance(module).exports.main(0, 0) !== 0) process.exit(1);
console.log("simd128 and portable, in WebAssembly: same bits");
' "$CARGO_TARGET_DIR/$wasm/release/examples/same_bits.wasm"
