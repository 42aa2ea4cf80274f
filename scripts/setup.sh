# shellcheck shell=bash
# Set-up that the other scripts source. Each function is safe to call again, and quick once it has run.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
# shellcheck disable=SC2034 # for the scripts that source this one
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tuff

say() { echo "${0##*/}: $*" >&2; }

fail() {
  say "$@"
  exit 1
}

# Fails unless this many tests in a log match a pattern and passed.
# A test that is renamed, filtered out or ignored would otherwise pass in silence.
expect() {
  local passed
  passed=$(grep -cE "^test $3 +\.\.\. ok$" "$1" || true)
  [ "$passed" = "$2" ] || fail "$passed of $2 $4 passed"
  say "$passed of $2 $4 passed"
}

# Fails unless the tests that a log reports as skipped are those that tests/allowed-skips.txt lists for a lane.
expect_skips() {
  local skipped allowed unlisted unused
  skipped=$(sed -nE 's/^test (\S+) +\.\.\. ignored \(skipped: .*/\1/p' "$1" | LC_ALL=C sort -u)
  allowed=$(awk -v lane="$2" '!/^#/ { for (i = 2; i <= NF; i++) if ($i == lane) print $1 }' tests/allowed-skips.txt |
    LC_ALL=C sort)
  unlisted=$(LC_ALL=C comm -23 <(echo "$skipped") <(echo "$allowed"))
  unused=$(LC_ALL=C comm -13 <(echo "$skipped") <(echo "$allowed"))
  [ -z "$unlisted" ] || fail "these may not be skipped in the lane $2:"$'\n'"$unlisted"
  [ -z "$unused" ] || fail "these were not skipped, so take the lane $2 off them in tests/allowed-skips.txt:"$'\n'"$unused"
  say "$(grep -c . <<<"$skipped" || true) tests were skipped in the lane $2, as listed"
}

# Runs a package manager while no other script does, since .ci/run runs two scripts at once.
in_turn() {
  mkdir -p "$cache"
  flock --close "$cache/install.lock" "$@"
}

# Installs those of the named Debian packages that are missing.
need_packages() {
  command -v apt-get >/dev/null || { say "this is not Debian or Ubuntu; assuming the equivalents of: $*"; return; }
  local missing=() root=() package
  for package; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "installing ${missing[*]}"
  [ "$(id -u)" = 0 ] || root=(sudo)
  in_turn "${root[@]}" apt-get update -qq
  # Unattended upgrades may hold the lock.
  in_turn "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y -o DPkg::Lock::Timeout=600 \
    --no-install-recommends "${missing[@]}" >/dev/null
}

# Unpacks Debian packages into a folder, without installing them or changing the system's apt.
#   unpack_packages FOLDER ARCHITECTURE APT-ARGUMENT...
# apt's command is `download` for the packages alone, or `install` for all that they depend on too.
unpack_packages() {
  [ ! -d "$1" ] || return 0
  command -v apt-get >/dev/null || fail "${*: -1} for $2 comes from Debian, and this system has no apt-get"
  say "unpacking ${*: -1} for $2 in $1"
  local state=$1.partial package
  rm -rf "$state"
  mkdir -p "$state"/{lists,archives}/partial
  touch "$state/status"
  local apt=(apt-get -qq -y -o "Dir::State::lists=$state/lists" -o "Dir::State::status=$state/status"
    -o "Dir::Cache=$state" -o "APT::Architecture=$2" -o "APT::Architectures=$2" -o APT::Install-Recommends=false
    -o APT::Get::Download-Only=true -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)")
  [ -z "${apt_sources:-}" ] || apt+=(-o "Dir::Etc::SourceList=$apt_sources" -o Dir::Etc::SourceParts=/dev/null)
  (cd "$state/archives" && "${apt[@]}" update && "${apt[@]}" "${@:3}") || fail "apt could not fetch ${*: -1} for $2"
  for package in "$state"/archives/*.deb; do
    dpkg -x "$package" "$state/root"
  done
  mv "$state/root" "$1"
  rm -rf "$state"
}

# What building Tuff and showing a window need.
need_basics() {
  command -v cargo >/dev/null || fail "Rust 1.93 or later is needed, and cargo is not on the PATH"
  need_packages build-essential ca-certificates libvulkan1 libx11-6 libx11-xcb1 libxcb1 "$@"
}

# Starts a private X server with a screen of this size, which ends with the script.
use_xvfb() {
  need_packages xvfb
  local numbers number
  exec {numbers}< <(exec Xvfb -displayfd 1 -screen 0 "$1x24" -nolisten tcp -noreset 2>/dev/null)
  xvfb=$!
  trap 'kill "$xvfb"' EXIT
  read -r -u "$numbers" number || fail "Xvfb did not start"
  export DISPLAY=:$number
}

# Makes lavapipe the only Vulkan driver, and the Khronos layer, spirv-val and spirv-as available.
# conda-forge's are used if micromamba is installed, since Debian 12's are years older.
use_lavapipe() {
  export NODEVICE_SELECT=1 XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-/tmp}
  local drivers
  if [ "${TUFF_LAVAPIPE:-}" != system ] && command -v micromamba >/dev/null; then
    use_conda_forge
  else
    say "using the distribution's lavapipe and validation layer; with micromamba on the PATH, conda-forge's newer ones are used"
    need_packages mesa-vulkan-drivers vulkan-validationlayers spirv-tools
    drivers=(/usr/share/vulkan/icd.d/lvp_icd*.json)
    # Older layers know only this way to turn on synchronisation checks.
    export TUFF_LAVAPIPE=system VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
  fi
  VK_ICD_FILENAMES=$(IFS=: && echo "${drivers[*]}")
  export VK_ICD_FILENAMES VK_DRIVER_FILES=$VK_ICD_FILENAMES
}

use_conda_forge() {
  local version=26.2
  local prefix=$cache/lavapipe-$version
  if [ ! -e "$prefix/exposed/spirv-as" ]; then
    say "installing lavapipe and the validation layer from conda-forge in $prefix"
    rm -rf "$prefix"
    in_turn micromamba create -y -q -p "$prefix" -c conda-forge "mesa-lavapipe=$version" vulkan-validation-layers \
      spirv-tools >/dev/null
    # The driver and layer need a newer C++ runtime than the system's. Nothing else may shadow the system's libraries.
    mkdir "$prefix/exposed"
    ln -s "$prefix"/lib/{libstdc++.so.6,libgcc_s.so.1,libVkLayer_khronos_validation.so} "$prefix"/bin/spirv-{val,as} "$prefix/exposed"
  fi
  drivers=("$prefix"/share/vulkan/icd.d/lvp_icd*.json)
  export VK_LAYER_PATH=$prefix/share/vulkan/explicit_layer.d PATH=$prefix/exposed:$PATH
  export LD_LIBRARY_PATH=$prefix/exposed${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# Puts cargo-deny on the PATH: conda-forge's build if micromamba is installed, and otherwise one compiled here.
use_cargo_deny() {
  local version=0.19.0
  local prefix=$cache/cargo-deny-$version
  if [ ! -x "$prefix/bin/cargo-deny" ]; then
    say "installing cargo-deny $version in $prefix"
    rm -rf "$prefix"
    if command -v micromamba >/dev/null; then
      micromamba create -y -q -p "$prefix" -c conda-forge "cargo-deny=$version" >/dev/null
    else
      # An unoptimised build takes much less time to make, and is quick enough for a graph of this size.
      cargo install --quiet --locked --debug --root "$prefix" "cargo-deny@$version"
    fi
  fi
  export PATH=$PATH:$prefix/bin
}
