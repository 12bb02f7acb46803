# The image that deploy/Containerfile builds. Push it to a registry that your nodes can reach.
image:
  repository: throng
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# A Secret of your own with the keys THRONG_TOKEN, THRONG_SECRETS_KEY and, for the bundled Redis, THRONG_REDIS_PASSWORD.
# Without one the chart makes it, once. Tools that use `helm template` would make it anew each time, so give them one.
secret: ""

# The address that pods listen on. "[::]" for a cluster with IPv6 alone.
listen: 0.0.0.0

# Where coordinators and workers send traces, such as http://collector.monitoring:4317.
otlpEndpoint: ""

tls:
  # A Secret with tls.crt and tls.key. It turns on TLS for gRPC and the live page.
  secret: ""
  # The key in that Secret of the CA that workers trust. Empty for a certificate from a public CA.
  caKey: ca.crt

# Screenshots and run folders, which all coordinators must share.
artifacts:
  # s3://BUCKET/PREFIX. Give the AWS_* variables in coordinator.env or coordinator.envFrom.
  s3: ""
  # Used without s3.
  volume:
    size: 20Gi
    storageClass: ""
    # ReadWriteMany allows several coordinators.
    accessMode: ReadWriteOnce
    # A claim of your own, whose access mode you state above.
    claim: ""

redis:
  # Your own Redis: redis://, rediss://, redis+sentinel:// or redis+cluster://, with no password. Empty runs one here.
  url: ""
  # The Secrets with that Redis's password and private CA, if it has them.
  password: {secret: "", key: password}
  ca: {secret: "", key: ca.crt}

  # The rest is for the bundled Redis.
  image: {repository: redis, tag: "7.2", pullPolicy: IfNotPresent}
  volume: {size: 8Gi, storageClass: "", accessMode: ReadWriteOnce, claim: ""}
  # Redis holds data up to half of the memory limit.
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {memory: 1Gi}
  podSecurityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

coordinator:
  # auto is 2 with S3 or a ReadWriteMany volume, and otherwise 1.
  replicas: auto
  # How long Redis keeps a finished campaign, such as 24h. Empty means the coordinator's default.
  retention: ""
  # Where workers find the coordinators, if the certificate does not name their Service.
  url: ""
  service:
    # Any type but ClusterIP needs tls.secret.
    type: ClusterIP
    annotations: {}
  # For a cloud's workload identity.
  serviceAccountAnnotations: {}
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 2Gi}
  env: []
  envFrom: []
  volumes: []
  volumeMounts: []
  podSecurityContext: {runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# One Deployment of workers for each entry. An entry takes the keys of `worker`, and overrides them.
pools:
  chromium: {}

worker:
  # chromium, firefox, grid or android. Empty means the pool's name if that is one of them, and otherwise chromium.
  # A firefox pool adds -firefox to the image's repository, unless the pool names its own.
  platform: ""
  # For the platform grid.
  grid:
    # The WebDriver server, with no credentials.
    url: ""
    # A Secret with the keys THRONG_WEBDRIVER_USER and THRONG_WEBDRIVER_KEY, if the grid needs them.
    secret: ""
    # How many sessions each worker opens at most.
    sessions: 4
  # For the platform android. Such a pool has one worker.
  adb:
    # HOST:PORT of an adb server.
    server: ""
    # The serial numbers of the devices to use. Empty means all.
    devices: []
  replicas: 2
  # How many agents a worker runs at once. With auto it sizes itself from its limits.
  slots: auto
  autoscaling:
    # none, keda or hpa. It needs a number in slots, and replicas is then unused.
    with: none
    # Only keda can have 0.
    minReplicas: 1
    maxReplicas: 20
    # How long demand must stay lower before workers are removed.
    scaleDownSeconds: 300
    # For hpa: the external metric that holds throng_demand, with its label platform.
    metric: throng_demand
  # Parts of the image that differ from the one above.
  image: {}
  # More flags for `throng worker`.
  args: []
  resources:
    requests: {cpu: 1, memory: 4Gi}
    limits: {cpu: 2, memory: 4Gi}
  env: []
  envFrom: []
  volumes: []
  volumeMounts: []
  # Such as gvisor, to put a stronger wall around the app's scripts.
  runtimeClassName: ""
  podSecurityContext: {runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

networkPolicy:
  enabled: true
  # Who may reach gRPC and the live page, besides workers, as NetworkPolicy peers. Empty admits anyone with the token.
  clients: []
  # Who may read metrics, which need no token. By default, every pod in the cluster that is not a worker.
  monitoring:
    - namespaceSelector: {}
      podSelector:
        matchExpressions: [{key: throng-pool, operator: DoesNotExist}]
  # Where workers may connect, besides DNS and the coordinators, as egress rules. It must cover the app, whatever its
  # pages load, and any grid, adb host, model server or trace receiver. By default, everything but the clouds'
  # metadata services.
  app:
    - to:
        - namespaceSelector: {}
        - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16, 100.100.100.200/32]}
        - ipBlock: {cidr: "::/0", except: ["fe80::/10", "fd00:ec2::/32", "fd20:ce::254/128"]}
