# shellcheck shell=bash
# Set-up for building for arm64 and Android, which scripts source after setup.sh.

# Another toolchain's builds would evict the usual one's, so they get a folder of their own.
# shellcheck disable=SC2034,SC2154 # setup.sh sets the one, for the scripts that use the other
cross=$target/cross

arm64=aarch64-unknown-linux-gnu
arm64_build=(--locked --target "$arm64" --target-dir "$cross")

# Builds the library for arm64 Linux. `cargo test "${arm64_build[@]}"` then runs under qemu-user.
# This changes the toolchain on the PATH.
build_for_qemu() {
  need_basics gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
  use_rust_for "$arm64"
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_{LINKER=aarch64-linux-gnu-gcc,RUNNER=qemu-aarch64}
  export TUFF_BUILD_DIR=$cross/$arm64/debug TUFF_TEST_CC=aarch64-linux-gnu-gcc NODEVICE_SELECT=1
  # A phone's core, which is also quicker to emulate than the default with every extension.
  export QEMU_CPU=cortex-a72
  cargo build "${arm64_build[@]}" -p tuff-abi --no-default-features
}

# Puts a Rust toolchain that has this target on the PATH.
use_rust_for() {
  [ ! -d "$(rustc --print target-libdir --target "$1")" ] || return 0
  if ! command -v micromamba >/dev/null; then
    rustup target add "$1" || fail "Rust's $1 target is needed: install it, or rustup, or micromamba"
    return
  fi
  # The compiler must be the one that built the target's library. These versions have those libraries for Linux.
  local version=1.93.1 packages=(rust-std-aarch64-{unknown-linux-gnu,linux-android})
  [ "$1" != x86_64-linux-android ] || version=1.94.0 packages=("rust-std-$1")
  # shellcheck disable=SC2154 # setup.sh sets it
  local prefix=$cache/rust-$version
  if [ ! -d "$prefix/lib/rustlib/$1" ]; then
    say "installing Rust $version for $1 from conda-forge in $prefix"
    rm -rf "$prefix"
    in_turn micromamba create -y -q -p "$prefix" -c conda-forge "rust=$version" "${packages[@]/%/=$version}" >/dev/null ||
      fail "micromamba could not install Rust $version for $1"
  fi
  export PATH=$prefix/bin:$PATH
}
