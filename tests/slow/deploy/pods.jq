# Turns the chart's objects into container specs, one for each replica, as a kubelet would. Volumes are folders in $scratch.

def object($all; $kind; $name):
  first($all[] | select(.kind == $kind and .metadata.name == $name)) // error("there is no \($kind) \($name)");

def secret($all; $name): object($all; "Secret"; $name).data | map_values(@base64d);

def bytes: capture("^(?<count>[0-9]+)(?<unit>Mi|Gi)$") | (.count | tonumber) * {Mi: 1048576, Gi: 1073741824}[.unit];

def variable($all; $container):
  .value
  // (.valueFrom.secretKeyRef | select(.) | secret($all; .name)[.key])
  // (select(.valueFrom.resourceFieldRef.resource == "limits.memory") | $container.resources.limits.memory | bytes)
  // error("\(.name) has no value");

def volume($all; $pod):
  if .persistentVolumeClaim then
    {source: "\($scratch)/\(object($all; "PersistentVolumeClaim"; .persistentVolumeClaim.claimName).metadata.name)"}
  else {source: "\($scratch)/\($pod)/\(.name)", files: (
    if .emptyDir then {}
    elif .configMap then object($all; "ConfigMap"; .configMap.name).data
    else secret($all; .secret.secretName) as $data
      | if .secret.items then .secret.items | map({(.path): $data[.key]}) | add else $data end
    end)}
  end;

. as $all
| .[] | select(.spec.template) | . as $owner
| range(.spec.replicas // 1) | "\($owner.metadata.name)-\(.)" as $name
| $owner.spec.template | .metadata.labels as $labels | .spec as $pod | $pod.containers[0] | . as $container
| (.ports | map({(.name): .containerPort}) | add) as $ports
| {
    $name, image, command, args,
    user: "\($pod.securityContext.runAsUser):\($pod.securityContext.runAsGroup)",
    group: $pod.securityContext.fsGroup,
    env: (.env | map({(.name): variable($all; $container)}) | add),
    mounts: [.volumeMounts[] | .name as $volume
      | {target: .mountPath, readOnly} + ($pod.volumes[] | select(.name == $volume) | volume($all; $name))],
    hosts: [$all[] | select(.kind == "Service" and $labels + .spec.selector == $labels)
      | if all(.spec.ports[]; .port == $ports[.targetPort]) then . else error("\(.metadata.name) has a wrong port") end
      | .metadata | .name, "\(.name).\(.namespace).svc"],
    probes: [.startupProbe, .livenessProbe, .readinessProbe | select(.)
      | if .httpGet then ["http", $ports[.httpGet.port], .httpGet.path]
        elif .tcpSocket then ["tcp", $ports[.tcpSocket.port]]
        else ["exec", .exec.command[]] end
      | join(" ")]
  }
