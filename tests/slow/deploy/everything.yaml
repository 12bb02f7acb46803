# Every option that the defaults leave off.
image: {repository: example.com/throng, tag: "2"}
imagePullSecrets: [{name: pull}]
secret: own
listen: "[::]"
otlpEndpoint: http://collector.monitoring:4317
tls: {secret: certificate}
artifacts: {s3: s3://bucket/throng}
redis:
  url: redis+sentinel://one:26379,two:26379/main
  password: {secret: redis}
  ca: {secret: redis}
coordinator:
  retention: 12h
  service: {type: NodePort, annotations: {example.com/balancer: internal}}
  serviceAccountAnnotations: {example.com/role: throng}
  env: [{name: AWS_REGION, value: eu-west-1}]
  envFrom: [{secretRef: {name: bucket}}]
worker:
  slots: 25
  podLabels: {team: quality}
  tolerations: [{key: spot, operator: Exists}]
pools:
  chromium:
    autoscaling: {with: hpa}
  burst:
    autoscaling: {with: keda, minReplicas: 0}
    nodeSelector: {example.com/spot: "true"}
  parked:
    replicas: 0
    image: {tag: "3"}
    volumes: [{name: fonts, configMap: {name: fonts}}]
    volumeMounts: [{name: fonts, mountPath: /usr/local/share/fonts}]
  firefox:
    autoscaling: {with: hpa}
  grid:
    replicas: 1
    grid: {url: https://hub.example.com/wd/hub, secret: hub, sessions: 10}
  lab-a:
    platform: android
    adb: {server: "lab.example.com:5037", devices: [pixel]}
  lab-b:
    platform: android
    adb: {server: "lab.example.com:5037", devices: [galaxy, emulator-5554]}
networkPolicy:
  clients: [{ipBlock: {cidr: 192.0.2.0/24}}]
