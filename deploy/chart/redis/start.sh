#!/bin/sh
# Starts Redis on /data with the password in REDISCLI_AUTH, within MEMORY_LIMIT bytes.
set -eu
: "${REDISCLI_AUTH:?must hold the password for Redis}"

# As a hash, a password needs no quoting and may stand on a command line.
hash=$(printf %s "$REDISCLI_AUTH" | sha256sum | cut -d ' ' -f 1)

# Rewriting the log forks, and the copy can need as much memory again.
exec redis-server "$(dirname "$0")/redis.conf" --dir /data --maxmemory $((MEMORY_LIMIT / 2)) \
  --user default on "#$hash" allkeys allchannels allcommands
