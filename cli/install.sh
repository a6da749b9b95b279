#!/usr/bin/env bash
# Checks that `cargo install` gives a working command, from the path and from a git URL of this checkout's last commit.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Both builds share their dependencies, with each other and with any release build of the checkout.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}

cargo install --quiet --root "$work/path" --path cli
cargo install --quiet --root "$work/git" --git "file://$PWD" framewire-cli

cp tests/captures/et4-login.pcapng tests/vectors/et.proto "$work"
cd "$work"
for source in path git; do
    framewire=$source/bin/framewire
    [ "$("$framewire" hash ReqMove)" = 1825615859 ]
    "$framewire" decode --layout et4 --proto et.proto et4-login.pcapng >decoded
    grep -q 'C2R_Login {Account: "mdzz"' decoded
    echo "ok: installed with --$source"
done
