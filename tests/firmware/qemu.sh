# shellcheck shell=bash
# Boots firmware in QEMU and measures it. Source it after .ci/tools.sh.

need_packages qemu-system-arm binutils
scratch=$(mktemp -d)
qemu=
trap '[ -z "$qemu" ] || kill "$qemu" 2>/dev/null; rm -rf "$scratch"' EXIT

# The upper half of the RAM in board/memory.x, where the stack grows down from the end.
stack_start=0x20008000 stack_size=32768
head -c $stack_size /dev/zero | tr '\0' '\245' >"$scratch/paint"
mkfifo "$scratch/monitor"

# boot IMAGE: sets $port, the UART on loopback. The firmware starts, on a painted stack, when the first client connects.
boot() {
    image=$1
    : >"$scratch/log"
    exec {monitor}<>"$scratch/monitor"
    # The network card reaches nothing. Its timer makes QEMU deliver bytes that came before the UART was switched on.
    timeout 300 qemu-system-arm -M mps2-an386 -display none -nic user,restrict=on -monitor stdio -kernel "$image" \
        -device "loader,file=$scratch/paint,addr=$stack_start,force-raw=on" \
        -serial tcp:127.0.0.1:0,server=on,wait=on,nodelay=on <&"$monitor" >>"$scratch/log" 2>&1 &
    qemu=$!
    until port=$(grep -oP 'waiting for connection.*127\.0\.0\.1:\K\d+(?=,)' "$scratch/log"); do
        kill -0 "$qemu" 2>/dev/null || { cat "$scratch/log" >&2; return 1; }
        sleep 0.05
    done
    export port
}

# halt: stops QEMU, and sets $flash, $statics and $stack, the deepest that the stack has been, in bytes.
halt() {
    local text data bss deepest
    printf 'stop\npmemsave %s %s "%s"\nquit\n' $stack_start $stack_size "$scratch/ram" >&"$monitor"
    wait "$qemu"
    qemu=
    exec {monitor}>&-
    read -r text data bss _ < <(size "$image" | tail -n 1)
    # The first byte that has lost its paint, counted from 1.
    deepest=$(cmp -l "$scratch/paint" "$scratch/ram" | awk 'NR == 1 { print $1 }' || true)
    export flash=$((text + data)) statics=$((data + bss))
    export stack=$((stack_size - (${deepest:?the firmware never ran} - 1) / 4 * 4))
}
