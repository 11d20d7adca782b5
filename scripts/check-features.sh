#!/usr/bin/env bash
# Lints the crates that a game links with other sets of Cargo features. The workspace's own build turns them all on.
set -euo pipefail
cd "$(dirname "$0")/.."

lint() {
    echo "== $*"
    cargo clippy --quiet --locked "$@" -- -D warnings
}

lint -p forerun --no-default-features
for feature in vehicles vehicle-networks avatars forecast forecast-recurrent rigs; do
    lint -p forerun --no-default-features --features $feature
done
# As most games build it, which is without `fitting`.
lint -p forerun
lint -p forerun --all-features
lint -p forerun-trace -p forerun-c --no-default-features
