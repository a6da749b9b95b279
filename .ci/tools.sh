# shellcheck shell=bash
# Installs what the checks need, on demand. Source it. Tools that Debian lacks go under $TOOLS, outside the checkout.

TOOLS=${FRAMEWIRE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/framewire}
mkdir -p "$TOOLS"
export PATH="$TOOLS/bin:$PATH"

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# need_packages NAME...: Debian packages.
need_packages() {
    local name missing=()
    for name; do
        dpkg-query -W -f '${Status}' "$name" 2>/dev/null | grep -q 'ok installed' || missing+=("$name")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need_crate NAME VERSION: a command from crates.io.
need_crate() {
    [ -x "$TOOLS/bin/$1" ] || (cd "$TOOLS" && cargo install --quiet --root "$TOOLS" --debug --locked "$1@$2")
}

# need_conda NAME VERSION [OPTION...]: a conda-forge package, in $TOOLS/NAME-VERSION.
need_conda() {
    [ -d "$TOOLS/$1-$2/conda-meta" ] || micromamba create --quiet -y -p "$TOOLS/$1-$2" -c conda-forge "${@:3}" "$1=$2" >/dev/null
}

# cross_cargo TARGET CRATES COMMAND [ARG...]: cargo for another target. CRATES is `core`, `core,alloc` or `std`.
# It uses rustup's standard library for the target, or else compiles CRATES from source.
cross_cargo() {
    local target=$1 crates=$2 command=$3
    shift 3
    if [ ! -e "$TOOLS/no-rustup-targets" ] && timeout 120 rustup target add "$target" >/dev/null 2>&1; then
        cargo "$command" --target "$target" "$@"
    else
        touch "$TOOLS/no-rustup-targets"
        source_cargo "$target" "$crates" "$command" "$@"
    fi
}

# source_cargo TARGET CRATES COMMAND [ARG...]: as cross_cargo, always compiling CRATES with the profile's own settings.
source_cargo() {
    local target=$1 crates=$2 command=$3 version library
    shift 3
    library=$(rustc --print sysroot)/lib/rustlib/src/rust/library
    if [ ! -d "$library" ] && { [ -e "$TOOLS/no-rustup-targets" ] || ! timeout 120 rustup component add rust-src >/dev/null 2>&1; }; then
        version=$(rustc -V | cut -d ' ' -f 2)
        need_conda rust-src "$version" --no-deps
        library=$TOOLS/rust-src-$version/lib/rustlib/src/rust/library
    fi
    # The long variable is internal to Cargo: check it again after an upgrade.
    RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$library cargo "$command" "-Zbuild-std=$crates" --target "$target" "$@"
}

# step COMMAND [ARG...]: runs one check, under a heading and with its time.
step() {
    local start=$SECONDS
    echo "== $*"
    "$@"
    echo "== $*: passed in $((SECONDS - start)) s"
}
