# shellcheck shell=bash
# What the apps from PyPI share. Each sets `packages`, defines `seed` and `serve PORT`, and calls `app "$@"`.
declare -a packages
home=${APPS_CACHE:-$HOME/.cache/throng-apps}/${0##*/}

app() {
  local verb=${1:?install or serve} port=${2:-}
  if [[ $verb == serve ]]; then
    cd "$(mktemp -d)" && cp -r "$home/seed/." . && serve "$port"
  elif [[ ! -e $home/installed ]]; then
    rm -rf "$home" && mkdir -p "$home/seed" && cd "$home/seed" && python3 -m venv "$home/venv" &&
      "$home/venv/bin/pip" install --quiet --disable-pip-version-check "${packages[@]}" && seed && touch "$home/installed"
  fi
}
