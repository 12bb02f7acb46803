# Turns a resolved Compose file into container specs. Volumes are folders in $scratch, which Docker would give to
# whoever owns the image's folder.
.services | to_entries[] | .key as $name | .value
| {
    $name, image, user, command: .entrypoint, args: .command, env: .environment,
    group: (.user // "10001:10001" | split(":")[1]),
    mounts: [
      (.tmpfs[]? | {source: "\($scratch)/\($name)/tmp", target: .}),
      (.volumes[]? | {source: (if .type == "bind" then .source else "\($scratch)/compose-\(.source)" end), target, readOnly: .read_only})],
    hosts: [$name],
    probes: [(.healthcheck.test | select(.) | ["exec", .[1:][]] | join(" ")), (.ports[]? | "tcp \(.target)")]
  }
