# shellcheck shell=bash
# What the scripts and the slow checks share. Each need_* function installs its tool only if it is missing.
# Keep to bash 3.2, which is what macOS has.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { printf '==> %s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 2
}

# at_least VERSION MINIMUM
at_least() { [[ $(printf '%s\n' "$1" "$2" | sort -V | head -n 1) == "$2" ]]; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    have sudo || die "sudo is missing; run this as root, then try again: $*"
    sudo "$@"
  fi
}

# Refreshes apt's package lists, once in a run. One unreachable source need not stop an installation.
refresh_apt() {
  [[ -n ${apt_refreshed:-} ]] || as_root apt-get update -qq >&2 || say "Some package lists could not be refreshed"
  apt_refreshed=yes
}

# install_packages WHAT APT_PACKAGES DNF_PACKAGES BREW_ARGUMENTS
install_packages() {
  local what=$1 words
  if have apt-get; then
    read -ra words <<<"apt-get install -y -qq --no-install-recommends $2"
  elif have dnf; then
    read -ra words <<<"dnf install -y $3"
  elif have brew; then
    read -ra words <<<"brew install $4"
  else
    die "$what is missing, and there is no apt-get, dnf or brew to install it with; install it and try again"
  fi
  say "Installing $what: ${words[*]}"
  case ${words[0]} in
  apt-get) refresh_apt && as_root env DEBIAN_FRONTEND=noninteractive "${words[@]}" ;;
  dnf) as_root "${words[@]}" ;;
  brew) "${words[@]}" ;;
  esac >&2 || die "could not install $what; install it yourself and try again"
  hash -r
}

download() { curl --proto '=https' --fail --silent --show-error --location --retry 2 "$@"; }

need_curl() { have curl || install_packages curl "curl ca-certificates" curl curl; }

need_c_compiler() {
  cc --version >/dev/null 2>&1 && return
  [[ $OSTYPE != darwin* ]] || die "a C compiler is missing; run xcode-select --install and try again"
  install_packages "a C compiler" "gcc libc6-dev" gcc gcc
}

has_cargo() {
  local version
  version=$(cargo --version 2>/dev/null | cut -d ' ' -f 2) && at_least "$version" "$1"
}

need_cargo() {
  local minimum
  minimum=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")
  has_cargo "$minimum" && return
  PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
  has_cargo "$minimum" && return
  if have rustup; then
    say "Installing the stable Rust toolchain, since Throng needs Rust $minimum or later"
    rustup toolchain install stable --profile minimal --no-self-update >&2 && export RUSTUP_TOOLCHAIN=stable
  else
    need_curl
    say "Installing Rust with rustup, in ${CARGO_HOME:-$HOME/.cargo}"
    download https://sh.rustup.rs | sh -s -- -y --profile minimal --no-modify-path >&2 && hash -r
  fi || die "could not install Rust; get version $minimum or later from https://rustup.rs and try again"
}

# Succeeds if Throng will find a browser that starts. The order is Throng's own.
has_browser() {
  local browser
  for browser in chromium-headless-shell chrome-headless-shell /usr/lib64/chromium-browser/headless_shell chromium \
    chromium-browser google-chrome google-chrome-stable /opt/google/chrome/chrome \
    /Applications/Chromium.app/Contents/MacOS/Chromium "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" \
    microsoft-edge microsoft-edge-stable "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge"; do
    have "$browser" || continue
    "$browser" --version >/dev/null 2>&1 && return
    die "$browser is installed but does not start; set THRONG_BROWSER to a Chrome or Chromium that does"
  done
  return 1
}

need_browser() {
  if [[ -n ${THRONG_BROWSER:-} ]]; then
    have "$THRONG_BROWSER" || die "THRONG_BROWSER names $THRONG_BROWSER, which is not a program; correct or unset it"
    return
  fi
  has_browser && return
  local package=chromium
  if have apt-get; then
    say "No browser was found; looking for a Chromium package"
    refresh_apt
    for package in chromium-headless-shell chromium chromium-browser; do
      apt-get install --simulate "$package" >/dev/null 2>&1 && break
    done
  fi
  install_packages "a browser" "$package fonts-liberation" chromium "--cask google-chrome"
  has_browser || die "the new browser is not on PATH; set THRONG_BROWSER to it"
}

need_firefox() {
  have "${THRONG_FIREFOX:-firefox}" || have firefox-esr || [[ -d /Applications/Firefox.app ]] && return
  local package=firefox
  if have apt-get && refresh_apt && apt-get install --simulate firefox-esr >/dev/null 2>&1; then package=firefox-esr; fi
  install_packages Firefox "$package ca-certificates" firefox "--cask firefox"
}

# Few Linux distributions package it.
need_geckodriver() {
  have "${THRONG_GECKODRIVER:-geckodriver}" && return
  local prefix=$root/target/geckodriver
  if have brew; then
    brew install geckodriver >&2
  elif have micromamba; then
    (need_conda "$prefix" geckodriver)
  else
    say "Building geckodriver in $prefix"
    cargo install --locked --root "$prefix" geckodriver >&2
  fi || die "could not install geckodriver; put it on PATH and try again"
  have geckodriver || export THRONG_GECKODRIVER=$prefix/bin/geckodriver
}

# It brings the full browser with it, but on macOS uses the Chrome that is there.
need_chromedriver() {
  have chromedriver || install_packages ChromeDriver chromium-driver chromedriver "--cask chromedriver"
}

need_adb() { have adb || install_packages adb adb android-tools "--cask android-platform-tools"; }

need_redis() {
  have redis-server && have redis-sentinel && return
  install_packages Redis "redis-server redis-sentinel" redis redis
}

need_openssl() { have openssl || install_packages OpenSSL openssl openssl openssl; }
need_jq() { have jq || install_packages jq jq jq jq; }

need_tesseract() {
  have tesseract || install_packages Tesseract "tesseract-ocr tesseract-ocr-eng" tesseract tesseract
}

# need_conda DIR PACKAGES...: installs conda-forge's packages in DIR, unless they are there, and puts DIR/bin on PATH.
# A relative DIR is taken from the project's root.
need_conda() {
  local prefix=$1
  shift
  [[ $prefix == /* ]] || prefix=$root/$prefix
  if [[ $(cat "$prefix/.packages" 2>/dev/null) != "$*" ]]; then
    have micromamba || die "micromamba is missing, and is needed to install $*; put it on PATH and try again"
    say "Installing from conda-forge in $prefix: $*"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 ||
      die "could not install $* from conda-forge; see the messages above"
    printf '%s\n' "$*" >"$prefix/.packages"
  fi
  PATH=$prefix/bin:$PATH
}

# Prints the absolute path of the program that THRONG names, or else of a fresh debug build.
throng_binary() {
  local binary=${THRONG:-}
  if [[ -z $binary ]]; then
    need_c_compiler
    need_cargo
    say "Building Throng"
    (cd "$root" && cargo build --workspace --locked --bin throng >&2) || die "the build failed; see the messages above"
    binary=${CARGO_TARGET_DIR:-$root/target}/debug/throng
  fi
  [[ -f $binary && -x $binary ]] || die "$binary is not a program; set THRONG to the path of Throng's binary"
  printf '%s/%s\n' "$(cd "$(dirname "$binary")" && pwd)" "${binary##*/}"
}
