# shellcheck shell=bash
# A minimal Debian for a check to install things on, which goes when the check ends. Needs root.
# shellcheck source=tests/slow/deploy/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../deploy/lib.sh"

((EUID == 0)) || die "this check makes namespaces and mounts; run it as root"
need_c_compiler
need_cargo
need_jq
need_debian
make_scratch

# Builds are kept between checks. THRONG_PROFILE=dev makes the first one shorter.
export CARGO_TARGET_DIR=$root/target/slow/build THRONG_PROFILE=${THRONG_PROFILE:-release}
mkdir -p "$CARGO_TARGET_DIR"

# The folders of this machine that the system sees, each at its own path.
shared_folders=()

# on_system COMMAND...: runs it as root. What it writes stays for the next command.
on_system() { "$root/tests/slow/system/enter" "$debian" "$scratch/system" "${shared_folders[@]}" -- "$@"; }

# The system reaches package servers as this machine does.
mkdir -p "$scratch/system/files/usr/local/share"
cp --dereference --parents /etc/{hosts,resolv.conf} "$scratch/system/files"
cp --recursive --dereference /usr/local/share/ca-certificates "$scratch/system/files/usr/local/share" 2>/dev/null || true
same "what the system has of browsers, Redis and adb" "$(find "$debian"/usr/*bin -name '*chrom*' -o -name 'redis*' -o -name adb)" ""
