# shellcheck shell=bash
# What a tree of processes uses, from /proc.

# family PID: the process and all its descendants.
family() {
  ps -A -o pid=,ppid= | awk -v root="$1" '{ parent[$1] = $2 }
    END { for (id in parent) for (at = id; at; at = parent[at]) if (at == root) { print id; break } }'
}

# ticks PID...: a line for each, with its id and its processor time.
ticks() { { printf '/proc/%s/stat\n' "$@" | xargs cat 2>/dev/null || true; } | sed 's/(.*) //' | awk '{ print $1, $13 + $14 }'; }

# mebibytes PID...: their memory, with shared pages counted once.
mebibytes() { { printf '/proc/%s/smaps_rollup\n' "$@" | xargs cat 2>/dev/null || true; } | awk '/^Pss:/ { n += $2 } END { print int(n / 1024) }'; }
