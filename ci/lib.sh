# shellcheck shell=bash
# Set-up shared by the scripts here. Each `need_*` is silent when nothing is missing.
# Sourcing this file enters the repository; $caller is the folder that the user was in.
# shellcheck disable=SC2034
set -euo pipefail

caller=$PWD
CDPATH='' cd -- "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
cache=${XDG_CACHE_HOME:-$HOME/.cache}/neonconv
rust_version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)

# These variables hold paths that the user gave from their own folder.
absolute() { case $1 in /*) echo "$1" ;; *) echo "$caller/$1" ;; esac; }
[ -z "${CARGO_TARGET_DIR:-}" ] || CARGO_TARGET_DIR=$(absolute "$CARGO_TARGET_DIR")
[ -z "${NEONCONV_ONNX_CASES:-}" ] || NEONCONV_ONNX_CASES=$(absolute "$NEONCONV_ONNX_CASES")
build=${CARGO_TARGET_DIR:-$root/target}

note() { printf '%s\n' "$*" >&2; }
step() { printf '\n== %s\n' "$*" >&2; }
die() { note "error: $*"; exit 1; }
have() { command -v "$1" >/dev/null; }

# usage STATUS: prints the comment at the top of the calling script.
usage() {
  sed -n '/^# shellcheck/q; s/^# //p' "$(absolute "$0")" >&$(($1 == 0 ? 1 : 2))
  exit "$1"
}

no_arguments() {
  case ${1:-} in
    '') ;;
    -h | --help) usage 0 ;;
    *) usage 2 ;;
  esac
}

# Sets $scratch to a folder that is removed on exit.
make_scratch() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
}

triple() {
  case $1 in
    aarch64) echo aarch64-unknown-linux-gnu ;;
    armv7) echo armv7-unknown-linux-gnueabihf ;;
  esac
}

# Cargo's options for both Arm targets. It builds them side by side, and then runs each.
both_arm=(--target "$(triple aarch64)" --target "$(triple armv7)")

host_triple() { rustc -vV | sed -n 's/^host: //p'; }

# Copies the output of a filtered `cargo test`, and fails if the filter matched no test.
require_tests() {
  awk '{ print; fflush() } /^test result: ok\. [1-9]/ { ran = 1 } END { exit !ran }' ||
    die "the filtered tests failed, or there are none"
}

missing=''

# want COMMAND PACKAGE...: queues the Debian packages, unless COMMAND is there.
want() { have "$1" || missing="$missing ${*:2}"; }

# want_linker COMPILER PACKAGE...: the same for a C compiler, which may lack its C library.
want_linker() {
  local program
  program=$(mktemp)
  echo 'int main(void) { return 0; }' | "$1" -x c -o "$program" - 2>/dev/null || missing="$missing ${*:2}"
  rm -f "$program"
}

install_wanted() {
  [ -n "$missing" ] || return 0
  local packages apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  packages=$(tr ' ' '\n' <<<"${missing# }" | sort -u | tr '\n' ' ')
  packages=${packages% }
  have apt-get || die "install what your system has for these Debian packages, then run this again: $packages"
  if [ "$(id -u)" != 0 ]; then
    have sudo || die "run this as root, then try again: apt-get install $packages"
    apt=(sudo "${apt[@]}")
  fi
  note "Installing $packages"
  # One unreachable third-party source fails the update, but not the install.
  "${apt[@]}" update >&2 || true
  # shellcheck disable=SC2086
  "${apt[@]}" install -y --no-install-recommends $packages >/dev/null ||
    die "this failed; run it as root, then try again: apt-get install $packages"
  missing=''
}

need_curl() {
  want curl curl ca-certificates
  if have apt-get && [ ! -s /etc/ssl/certs/ca-certificates.crt ]; then missing="$missing ca-certificates"; fi
  install_wanted
}

# make_venv FOLDER PACKAGE...: a new Python environment with those packages.
make_venv() {
  python3 -c 'import ensurepip' 2>/dev/null || missing="$missing python3 python3-venv"
  install_wanted
  python3 -m venv --clear "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}" >&2
}

rust_is_recent() {
  local found
  found=$(RUSTUP_AUTO_INSTALL=0 rustc --version 2>/dev/null | cut -d' ' -f2) && have cargo &&
    printf '%s\n' "$rust_version" "$found" | sort -c -t. -k1,1n -k2,2n 2>/dev/null
}

# Uses the user's Rust if it is recent enough. Otherwise it installs the crate's minimum
# version beside it, and leaves the user's default toolchain and shell profile alone.
need_rust() {
  want_linker cc gcc libc6-dev
  install_wanted
  rust_is_recent && return
  PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
  rust_is_recent && return
  if ! have rustup; then
    have apt-get || die "install Rust $rust_version or later with rustup (https://rustup.rs), then run this again"
    need_curl
    note "Installing rustup and Rust $rust_version"
    curl --proto '=https' --fail --silent --show-error --location https://sh.rustup.rs |
      RUSTUP_INIT_SKIP_PATH_CHECK=yes sh -s -- -y --no-modify-path --profile minimal \
        --default-toolchain "$rust_version" >&2 ||
      die "could not install rustup; install Rust $rust_version or later, then run this again"
  fi
  export RUSTUP_TOOLCHAIN=$rust_version
  rust_is_recent && return
  rustup toolchain install "$rust_version" --profile minimal --no-self-update >&2 ||
    die "could not install Rust $rust_version; install it or a later one, then run this again"
  rust_is_recent || die "$(command -v rustc) is older than Rust $rust_version; put rustup's first in PATH"
}

need_rust_source() {
  local rustlib version
  rustlib=$(rustc --print sysroot)/lib/rustlib
  [ -d "$rustlib/src/rust/library" ] && return
  rustup component add rust-src 2>/dev/null && [ -d "$rustlib/src/rust/library" ] && return
  have micromamba || die "this needs the source of Rust's standard library: run 'rustup component add rust-src'"
  version=$(rustc --version | cut -d' ' -f2)
  note "Installing the source of Rust $version from conda-forge"
  rm -rf "$cache/rust-src" "$rustlib/src/rust.part"
  micromamba create -q -y -p "$cache/rust-src" -c conda-forge --no-deps "rust-src=$version" >&2
  mkdir -p "$rustlib/src"
  cp -R "$cache/rust-src/lib/rustlib/src/rust" "$rustlib/src/rust.part"
  mv "$rustlib/src/rust.part" "$rustlib/src/rust"
  rm -rf "$cache/rust-src"
}

# need_arm aarch64|armv7...: Rust, and all it takes to build and run for those Linux targets.
need_arm() {
  local arch target
  [ "$(uname -s)" = Linux ] ||
    die "Arm Linux programs run only on Linux: use a Debian container, or install cross (docs/contributing.md)"
  want_linker cc gcc libc6-dev
  for arch; do
    ci/arm/native "$arch" && continue
    case $arch in
      aarch64)
        want qemu-aarch64 qemu-user
        want_linker aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu libc6-dev-arm64-cross
        ;;
      armv7)
        want qemu-arm qemu-user
        want_linker arm-linux-gnueabihf-gcc gcc-arm-linux-gnueabihf libc6-dev-armhf-cross
        ;;
    esac
  done
  install_wanted
  need_rust
  for arch; do
    target=$(triple "$arch")
    [ -d "$(rustc --print sysroot)/lib/rustlib/$target/lib" ] && continue
    note "Adding the Rust target $target"
    rustup target add "$target" 2>/dev/null || true
    ci/build-std "$target" # Does nothing if rustup gave this compiler the target.
  done
}

# build_programs ARCH...: builds `neonconv`, and sets $programs to host=PATH and each ARCH=PATH.
build_programs() {
  local arch target targets=()
  programs=()
  for arch in host "$@"; do
    target=$(triple "$arch")
    targets+=(--target "${target:=$(host_triple)}")
    programs+=("$arch=$build/$target/release/neonconv")
  done
  # In one command, each target fills the gaps in the others' builds.
  cargo build --locked --release "${targets[@]}" --package neonconv-cli
}

# Sets $arches to the arguments, or to both Arm architectures if there are none.
parse_arches() {
  local arch
  [ $# -gt 0 ] || set -- aarch64 armv7
  for arch; do [ -n "$(triple "$arch")" ] || no_arguments "$arch"; done
  arches=("$@")
}
