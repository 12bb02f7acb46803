# shellcheck shell=bash
# A Redis, a coordinator and a worker on loopback, for the checks of what a cluster talks to.
# shellcheck source=tests/slow/deploy/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../deploy/lib.sh"

need_browser
need_curl
need_jq
need_redis
throng=$(throng_binary)
make_scratch
# The first of twenty ports, below those that the kernel hands out.
port=$((20000 + RANDOM % 500 * 20))
export url=http://127.0.0.1:$port

# start_cluster COORDINATOR_FLAG...: metrics are on the next two ports.
start_cluster() {
  redis-server deploy/chart/redis/redis.conf --bind 127.0.0.1 --port $((port + 3)) --dir "$scratch" &>"$scratch/redis.log" &
  eventually Redis redis ping
  "$throng" coordinator --listen "127.0.0.1:$port" --redis "redis://127.0.0.1:$((port + 3))" \
    --metrics "127.0.0.1:$((port + 1))" "$@" &>"$scratch/coordinator.log" &
  "$throng" worker --coordinator "$url" --slots 3 --metrics "127.0.0.1:$((port + 2))" &>"$scratch/worker.log" &
  eventually "the coordinator" grep "The coordinator is at" "$scratch/coordinator.log"
  eventually "the worker" grep "Working for" "$scratch/worker.log"
}

redis() { redis-cli -h 127.0.0.1 -p $((port + 3)) "$@"; }

# Three agents on the demo, into $scratch/run.
run_demo() {
  exits 1 FAIL "$throng" demo --coordinator "$url" --agents 3 --duration 25s --seed 1 --out "$scratch/run"
  found_bugs "$scratch/run" 3
}
