# Simulates NetworkPolicy between pods. Given the chart's objects, lists each "FROM>TO:PORT" that is allowed.

def selects($labels):
  ((.matchLabels // {}) | to_entries | all($labels[.key] == .value))
  and ((.matchExpressions // []) | all(
    if .operator == "DoesNotExist" then $labels[.key] == null else error("cannot simulate \(.operator)") end));

# Networks differ on whether an ipBlock covers pods, so it is taken to, which is the case that could leak.
def covers($pod):
  .ipBlock or (
    (if .namespaceSelector then .namespaceSelector | selects({"kubernetes.io/metadata.name": $pod.namespace})
     else $pod.namespace == "crowd" end)
    and (.podSelector // {} | selects($pod.labels)));

def allows($type; $pod; $peer; $port):
  map(select($pod.namespace == "crowd" and (.podSelector | selects($pod.labels)) and any(.policyTypes[]; . == $type)))
  | length == 0 or any(.[][$type | ascii_downcase][]?;
      (.ports // [] | length == 0 or any(.port == $port)) and (.from // .to // [] | length == 0 or any(covers($peer))));

map(select(.kind == "NetworkPolicy").spec) as $policies
| [(.[].spec.template | select(.) | .spec.containers[0] as $container
    | {name: $container.name, namespace: "crowd", labels: .metadata.labels, ports: [$container.ports[].containerPort]}),
   {name: "app", namespace: "staging", labels: {}, ports: [80]}] as $pods
| [$pods[] as $from | $pods[] as $to | $to.ports[] as $port
   | select($from.name != $to.name)
   | select($policies | allows("Egress"; $from; $to; $port) and allows("Ingress"; $to; $from; $port))
   | "\($from.name)>\($to.name):\($port)"]
| unique[]
