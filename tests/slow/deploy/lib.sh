# shellcheck shell=bash
# What the slow checks share. It moves to the project's root.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../../scripts/lib.sh"
cd "$root" || exit

export helpers=$root/tests/slow/deploy

fail() {
  printf 'FAILED: %s\n' "$*" >&2
  exit 1
}

# same WHAT ACTUAL EXPECTED
same() { [[ $2 == "$3" ]] || fail "$1 is '$2', not '$3'"; }

# eventually WHAT COMMAND...: tries the command for up to two minutes.
eventually() {
  local what=$1 deadline=$((SECONDS + 120)) said
  shift
  until said=$("$@" 2>&1); do
    ((SECONDS < deadline)) || fail "waited in vain for $what: $said"
    sleep 0.5
  done
}

# exits CODE PATTERN COMMAND...: the command ends with this code, and says something that matches.
exits() {
  local expected=$1 pattern=$2 code=0 said
  shift 2
  said=$("$@" 2>&1) || code=$?
  [[ $code == "$expected" && $said =~ $pattern ]] || fail "expected code $expected and '$pattern' of $*; got $code: $said"
}

# Makes $scratch, which goes at the end together with the background jobs. After a failure its logs are shown first.
# Helm and kubectl are kept from the user's clusters and settings.
make_scratch() {
  scratch=$(mktemp -d)
  export KUBECONFIG=$scratch/kubeconfig KUBECACHEDIR=$scratch/cache HELM_CACHE_HOME=$scratch/cache
  unset "${!HELM_KUBE@}" HELM_NAMESPACE HELM_DRIVER KUBERNETES_SERVICE_HOST
  trap clean_up EXIT
}

clean_up() {
  local code=$? job
  {
    for job in $(jobs -p); do kill -KILL "$job" || true; done
    wait
  } 2>/dev/null
  ((code == 0)) || find "$scratch" -maxdepth 2 -name '*.log' -exec tail --verbose --lines 15 {} + >&2
  rm -rf --one-file-system "$scratch"
}

# certificate NAME ALTERNATIVE_NAMES: makes $scratch/NAME.key and a certificate that vouches for itself, NAME.crt.
certificate() {
  need_openssl
  openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj "/CN=$1" -addext "subjectAltName=$2" \
    -addext basicConstraints=critical,CA:FALSE -config /dev/null -keyout "$scratch/$1.key" -out "$scratch/$1.crt" 2>/dev/null
}

# Makes a minimal Debian in the folder $debian, unless it is there. Needs root.
need_debian() {
  debian=$root/target/slow/debian
  [[ ! -d $debian ]] || return 0
  have debootstrap || install_packages debootstrap debootstrap debootstrap ""
  say "Making a minimal Debian with debootstrap"
  rm -rf --one-file-system "$debian.part"
  mkdir -p "$debian.part"
  debootstrap --variant=minbase bookworm "$debian.part" >/dev/null
  mv "$debian.part" "$debian"
}

need_helm() {
  need_jq
  need_conda target/slow/helm kubernetes-helm go-yq
}

# render FLAG...: the chart's objects, as one JSON array.
render() {
  helm template throng deploy/chart --namespace crowd --api-versions keda.sh/v1alpha1 "$@" |
    yq --output-format json | jq --slurp 'map(select(.))'
}

# found_bugs DIR AGENTS: in this run folder every agent finished, and confirmed bugs have their screenshots.
found_bugs() {
  local report=$1/report.json image images
  same "the number of agents that finished" \
    "$(jq '[.agents[] | select(.outcome == "finished" and .steps > 0)] | length' "$report")" "$2"
  jq --exit-status 'any(.bugs[]; .status == "confirmed")' "$report" >/dev/null || fail "$report has no confirmed bug"
  images=$(jq --raw-output '[.. | strings | select(endswith(".jpg"))] | unique[]' "$report")
  [[ -n $images ]] || fail "$report names no screenshot"
  for image in $images; do [[ -s $1/screenshots/${image##*/} ]] || fail "$1 lacks the screenshot $image"; done
  say "$(jq --raw-output '"\(.agents | length) agents took \([.agents[].steps] | add) steps, found \(.bugs | length) bugs"' "$report")"
}
