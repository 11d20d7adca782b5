#!/usr/bin/env bash
# Builds the npm package and checks it: from its tarball, with the linters, in Node, and in headless Chromium with the
# playground. It needs Node.js 20.19 and npm. tools.sh says what else is installed, and where.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh
need_chromium
need_stream

npm --prefix bindings/web ci --no-audit --no-fund
bindings/web/scripts/check-tarball.sh
cd bindings/web
npm run --silent lint
npm test --silent
