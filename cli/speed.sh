#!/usr/bin/env bash
# Decodes generated captures of 1 GB (or of $1 bytes). Fails unless every frame is shown, memory stays bounded, a
# terminal gets a progress bar, and each view is at least twice as fast as tshark prints the TCP payloads.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=/dev/null
source .ci/tools.sh
need_packages tshark time bsdutils

size=${1:-1000000000}
max_kib=$((200 * 1024))
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
capture=$work/big.pcap
cargo build --quiet --release -p framewire-cli --bins --examples
bin=${CARGO_TARGET_DIR:-target}/release

fail() { echo "FAILED: $*" >&2; exit 1; }

# measure NAME COMMAND...: prints a row, and sets $seconds (of CPU, so that a busy machine cannot skew it), $kib and $lines.
measure() {
    local name=$1 wall user system
    shift
    lines=$(/usr/bin/time -o "$work/time" -f '%e %U %S %M' "$@" 2>"$work/errors" | wc -l) || fail "$name: $(cat "$work/errors")"
    read -r wall user system kib <"$work/time"
    seconds=$(awk "BEGIN { print $user + $system }")
    printf '%-9s %-8s %7.1f s CPU %7.1f s wall %6d MiB %9d lines\n' "$shape" "$name" "$seconds" "$wall" $((kib / 1024)) "$lines"
}

for shape in sessions bulk; do
    frames=$("$bin/examples/big_capture" tests/captures/simplerpc-demo.jsonl "$shape" "$size" "$capture")
    measure tshark tshark -n -r "$capture" -T fields -e tcp.payload
    theirs=$seconds
    for view in default --json; do
        options=(--layout simplerpc --port 8888)
        [ "$view" = default ] || options+=("$view")
        measure "$view" "$bin/framewire" decode "${options[@]}" "$capture"
        [ "$lines" -ge "$frames" ] || fail "$lines lines for $frames frames"
        [ "$view" = default ] || [ "$lines" -eq "$frames" ] || fail "$lines JSON lines for $frames frames"
        [ "$kib" -le "$max_kib" ] || fail "$kib KiB of memory"
        awk "BEGIN { exit !(2 * $seconds <= $theirs) }" || fail "less than twice as fast as tshark"
    done
done

TERM=xterm script -qec "'$bin/framewire' decode --layout simplerpc '$capture' >/dev/null" "$work/terminal" </dev/null >/dev/null
grep -q 'MiB of .* left' "$work/terminal" || fail "no progress bar on a terminal"
echo "ok"
