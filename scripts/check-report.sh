#!/usr/bin/env bash
# Lints and type-checks the report's script, then makes reports (the demo's among them) and uses them in headless
# Chromium. It needs Node.js 20 and npm. On Debian, as root, it installs Chromium if that is missing.
#
#   FORERUN   the binary to test (default: built with cargo)
#   CHROMIUM  the browser (default: found on PATH)
set -euo pipefail
cd "$(dirname "$0")/.."

# shellcheck source=scripts/tools.sh
. scripts/tools.sh
need_chromium
if [ -z "${FORERUN:-}" ]; then
    cargo build --locked -p forerun-cli
    FORERUN=${CARGO_TARGET_DIR:-target}/debug/forerun
fi
FORERUN=$(realpath "$FORERUN")
export FORERUN

cd crates/forerun-compare/web
npm ci --no-audit --no-fund
# The vendored copy of uPlot must be the version in package.json, unchanged.
cmp vendor/uPlot.iife.min.js node_modules/uplot/dist/uPlot.iife.min.js
cmp vendor/uPlot.min.css node_modules/uplot/dist/uPlot.min.css
cmp vendor/uPlot.LICENSE node_modules/uplot/LICENSE
npm run lint
npm test
