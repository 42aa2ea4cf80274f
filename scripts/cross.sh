# shellcheck shell=bash
# Set-up for building for arm64, which scripts source after setup.sh.

# Another toolchain's builds would evict the usual one's, so they get a folder of their own.
# shellcheck disable=SC2034,SC2154 # setup.sh sets the one, for the scripts that use the other
cross=$target/cross

# Puts a Rust toolchain that has this target on the PATH.
use_rust_for() {
  [ ! -d "$(rustc --print target-libdir --target "$1")" ] || return 0
  if ! command -v micromamba >/dev/null; then
    rustup target add "$1" || fail "Rust's $1 target is needed: install it, or rustup, or micromamba"
    return
  fi
  # The compiler must be the one that built the target's library.
  local version=1.93.1
  # shellcheck disable=SC2154 # setup.sh sets it
  local prefix=$cache/rust-$version
  if [ ! -d "$prefix/lib/rustlib/$1" ]; then
    say "installing Rust $version for arm64 from conda-forge in $prefix"
    rm -rf "$prefix"
    micromamba create -y -q -p "$prefix" -c conda-forge "rust=$version" \
      rust-std-aarch64-{linux-android,unknown-linux-gnu}="$version" >/dev/null
  fi
  export PATH=$prefix/bin:$PATH
}

# Unpacks one of Debian's arm64 packages into a folder, without installing it or changing the system's apt.
# The third argument is `download` for the package alone, or `install` for all that it depends on too.
unpack_arm64() {
  [ ! -d "$1" ] || return 0
  command -v apt-get >/dev/null || fail "$2 for arm64 comes from Debian, and this system has no apt-get"
  say "unpacking $2 for arm64 in $1"
  local state=$1.partial package
  rm -rf "$state"
  mkdir -p "$state"/{lists,archives}/partial
  touch "$state/status"
  local apt=(apt-get -qq -y -o "Dir::State::lists=$state/lists" -o "Dir::State::status=$state/status"
    -o "Dir::Cache=$state" -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Install-Recommends=false
    -o APT::Get::Download-Only=true -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)")
  (cd "$state/archives" && "${apt[@]}" update && "${apt[@]}" "$3" "$2") || fail "apt could not fetch $2 for arm64"
  for package in "$state"/archives/*.deb; do
    dpkg -x "$package" "$state/root"
  done
  mv "$state/root" "$1"
  rm -rf "$state"
}
