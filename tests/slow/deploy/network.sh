# shellcheck shell=bash
# Runs container specs as hosts on a private network, within `isolate`. Besides what `create` takes, a spec has the
# group that owns its volumes, the files in them, the host names that lead to it, and its probes.
# shellcheck source=tests/slow/deploy/containers.sh
source "$(dirname "${BASH_SOURCE[0]}")/containers.sh"

here=192.0.2.1
declare -A addresses=() descriptions=() processes=()

start_network() {
  ip link add hub type bridge
  ip address add "$here/24" dev hub
  ip link set hub up
  touch "$scratch/hosts"
  mount --bind "$scratch/hosts" /etc/hosts
}

of() { jq --raw-output "$2" <<<"$1"; }

# Gives a spec its address, its names, its volumes and its root.
place() {
  local spec=$1 name number=$((${#addresses[@]} + 2)) mount source file
  name=$(of "$spec" .name)
  if [[ -z ${addresses[$name]:-} ]]; then
    addresses[$name]=${here%.*}.$number
    ip netns add "$name"
    ip link add "link$number" master hub up type veth peer name eth0 netns "$name"
    ip -netns "$name" -batch - <<<"link set lo up"$'\n'"link set eth0 up"$'\n'"address add ${addresses[$name]}/24 dev eth0"
  fi
  echo "${addresses[$name]} $name $(of "$spec" '.hosts | join(" ")')" >>/etc/hosts
  while read -r mount; do
    source=$(of "$mount" .source)
    [[ -d $source ]] || install --directory --mode 2775 --group "$(of "$spec" .group)" "$source"
    for file in $(of "$mount" '.files // {} | keys[]'); do of "$mount" ".files[\"$file\"]" >"$source/$file"; done
  done < <(jq --compact-output '.mounts[]' <<<"$spec")
  descriptions[$name]=$(create "$spec")
}

# within NAME COMMAND...: runs another command with a container's files, variables and network.
within() {
  ip netns exec "$1" "$helpers/contain" "$(jq --args '.argv = $ARGS.positional' -- "${@:2}" <<<"${descriptions[$1]}")"
}

# probe NAME KIND DETAIL...: succeeds once there is nothing more to wait for.
probe() {
  local address=${addresses[$1]}:$3
  kill -0 "${processes[$1]}" || return 0
  case $2 in
  exec) within "$1" "${@:3}" ;;
  tcp) socat /dev/null "TCP:$address" ;;
  http) curl --silent --show-error --fail --noproxy '*' "http://$address$4" ;;
  esac
}

# up SPECS: starts them, Redis first and workers last, and waits for all their probes to pass.
up() {
  local spec name words role
  echo "127.0.0.1 localhost" >/etc/hosts
  while read -r spec; do place "$spec"; done < <(jq --compact-output . <<<"$1")
  for role in redis coordinator worker; do
    for name in $(of "$1" ".name | select(contains(\"$role\"))"); do
      ip netns exec "$name" "$helpers/contain" "${descriptions[$name]}" &>>"$scratch/$name.log" &
      processes[$name]=$!
      while read -ra words; do
        eventually "$name to pass the probe ${words[*]}" probe "$name" "${words[@]}" </dev/null
        kill -0 "${processes[$name]}" || fail "$name has ended"
      done < <(of "$1" "select(.name == \"$name\").probes[]")
    done
  done
}

# Sends SIGTERM to process 1 of each container, which must end cleanly within the grace period.
down() {
  local name role
  for role in worker coordinator redis; do
    for name in "${!processes[@]}"; do
      [[ $name == *$role* ]] || continue
      kill -TERM "$(xargs <"/proc/${processes[$name]}/task/${processes[$name]}/children")"
      timeout 30 tail --pid "${processes[$name]}" --follow /dev/null --sleep-interval 0.1 || fail "$name ignored SIGTERM"
      wait "${processes[$name]}" || fail "$name ended with code $?"
    done
  done
  processes=()
}
