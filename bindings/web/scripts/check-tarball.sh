#!/usr/bin/env bash
# Packs the npm package, installs it in a new project outside the checkout, and there type-checks and runs the code in
# docs/web.md and in the package's README.
set -euo pipefail
cd "$(dirname "$0")/../../.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh
use_wasm_rust
root=$PWD
web=$root/bindings/web
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cd "$web"
[ -d node_modules ] || npm ci --no-audit --no-fund
npm pack --silent --pack-destination "$work" >/dev/null

cd "$work"
echo '{ "private": true, "type": "module" }' >package.json
npm install --silent --offline --no-audit --no-fund ./forerun-*.tgz
cp "$root/crates/forerun/tests/fixtures/cars-v1.profile" game.profile
mkdir manual readme
extract js manual js "$root/docs/web.md"
extract js readme js node_modules/forerun/README.md
# A page's blocks make one program, in the order of their numbers.
for page in manual readme; do
    printf '%s\n' $page/* | sort -V | xargs cat >$page.js
done
"$web/node_modules/.bin/tsc" --noEmit --strict --allowJs --checkJs --target es2022 --module nodenext \
    --typeRoots "$web/node_modules/@types" --types node manual.js readme.js

# Each line that they print must be the one in the comment beside the code that prints it.
for script in manual.js readme.js; do
    sed -n 's|.*console\.log(.*; // ||p' $script >expected
    [ -s expected ]
    node $script >printed
    diff expected printed
done
echo "the npm tarball runs the quick start"
