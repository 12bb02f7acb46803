# shellcheck shell=bash
# Builds the image, and simulates a container engine with namespaces and chroot. Needs root, on Debian or Ubuntu.
# shellcheck source=tests/slow/deploy/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

images=$root/target/slow/image

buildah() { command buildah --root "$images/storage" --runroot "$images/run" --storage-driver overlay "$@"; }

# build NAME FLAG...: builds an image on a Debian base from debootstrap, so that no registry is needed.
build() {
  local name=$1 container
  shift
  need_debian
  if ! buildah inspect --type image localhost/base &>/dev/null; then
    container=$(buildah from scratch)
    buildah add --quiet "$container" "$debian" /
    buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
    buildah commit --quiet --rm "$container" localhost/base >/dev/null
  fi
  say "Building the image $name"
  buildah bud --isolation chroot --pull-never --layers --build-arg BASE_IMAGE=localhost/base --tag "localhost/$name" "$@" \
    &>"$images/build.log" || fail "$name did not build: $(tail --lines 30 "$images/build.log")"
}

# Builds the images, and starts this check again in namespaces of its own. It then has no way to any other network,
# and leaves no process or mount behind.
isolate() {
  if [[ -n ${ISOLATED:-} ]]; then
    ip link set lo up
    mount --types tmpfs tmpfs /run
    make_scratch
    return
  fi
  ((EUID == 0)) || die "this check makes namespaces and mounts; run it as root"
  need_jq
  [[ $(type -P buildah ip socat | wc -l) == 3 ]] ||
    install_packages "Buildah and its helpers" "buildah iproute2 socat" "buildah iproute socat" ""
  THRONG=$(throng_binary)
  mkdir -p "$images/context"
  cp --preserve "$THRONG" "$images/context/throng"
  build throng --file deploy/Containerfile --target prebuilt "$images/context"
  build redis --file "$helpers/redis.Containerfile" "$helpers"
  # A check may define this to build images of its own.
  if declare -F more_images >/dev/null; then more_images; fi
  buildah rm --all >/dev/null
  buildah rmi --prune >/dev/null
  THRONG=$THRONG ISOLATED=yes exec unshare --net --mount --pid --fork --kill-child --mount-proc "$BASH" "$root/tests/slow/${0##*/}" "$@"
}

# create SPEC: prepares a container, and prints its full description for `contain`. SPEC is JSON with name and image,
# and perhaps command, args, user, env, and mounts of source, target and readOnly.
create() {
  local image container
  image=localhost/$(jq --raw-output '.image | split(":")[0]' <<<"$1")
  container=$(buildah from --pull-never "$image")
  buildah inspect --type image "$image" |
    jq --compact-output --argjson spec "$1" --arg root "$(buildah mount "$container")" '.OCIv1.config as $image | $spec | {
      name, $root,
      user: (.user // $image.User),
      folder: ($image.WorkingDir // "/"),
      env: ($image.Env + (.env // {} | to_entries | map("\(.key)=\(.value)"))),
      argv: ((.command // $image.Entrypoint) + (.args // [])),
      mounts: (.mounts // [])
    }'
}
