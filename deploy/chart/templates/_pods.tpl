{{/* What all pods share, up to the middle of `spec`. Takes a part with its `values` and `podAnnotations`. */}}
{{- define "throng.pod" -}}
{{- $restricted := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") "fsGroupChangePolicy" "OnRootMismatch" -}}
metadata:
  labels: {{ merge (include "throng.selector" . | fromYaml) .values.podLabels | toJson }}
  annotations: {{ merge (dict) .values.podAnnotations .podAnnotations | toJson }}
spec:
  automountServiceAccountToken: false
  # Their variables would start with THRONG_.
  enableServiceLinks: false
  terminationGracePeriodSeconds: 30
  securityContext: {{ mergeOverwrite $restricted .values.podSecurityContext | toJson }}
  {{- with .root.Values.imagePullSecrets }}
  imagePullSecrets: {{ toJson . }}
  {{- end }}
  {{- range $key, $value := pick .values "nodeSelector" "tolerations" "affinity" "runtimeClassName" }}
  {{- with $value }}
  {{ $key }}: {{ toJson . }}
  {{- end }}
  {{- end }}
{{- end -}}

{{/* What all containers share. Takes a part with its `values` and `image`. */}}
{{- define "throng.container" -}}
name: {{ .component }}
image: {{ printf "%s:%s" .image.repository (.image.tag | default .root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ .image.pullPolicy }}
resources: {{ toJson .values.resources }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end -}}

{{- define "throng.scraped" -}}
prometheus.io/scrape: "true"
prometheus.io/port: "7422"
{{- end -}}

{{/* What coordinators and workers share, up to the middle of `env`. Takes a part with its `values`. */}}
{{- define "throng.process" -}}
startupProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 60}
readinessProbe: {httpGet: {path: /readyz, port: metrics}, periodSeconds: 2, timeoutSeconds: 5}
# Patient, since a worker with every slot in use is meant to be busy.
livenessProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 10, timeoutSeconds: 10, failureThreshold: 6}
{{- with .values.envFrom }}
envFrom: {{ toJson . }}
{{- end }}
env:
  - {{ include "throng.fromSecret" (list "THRONG_TOKEN" (include "throng.secretName" .root) "THRONG_TOKEN") }}
  {{- with .root.Values.otlpEndpoint }}
  - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote . }}}
  {{- end }}
  {{- include "throng.items" .values.env | indent 2 }}
{{- end -}}

{{/* An entry of `env`. Takes a list of the variable, the Secret and its key. */}}
{{- define "throng.fromSecret" -}}
{{- dict "name" (index . 0) "valueFrom" (dict "secretKeyRef" (dict "name" (index . 1) "key" (index . 2))) | toJson -}}
{{- end -}}

{{/* An entry of `volumes` with one key of a Secret as ca.crt, and none of its other keys. */}}
{{- define "throng.caVolume" -}}
{name: ca, secret: {secretName: {{ quote .secret }}, items: [{key: {{ quote .key }}, path: ca.crt}]}}
{{- end -}}

{{/* The user's entries, to follow the chart's in a list. */}}
{{- define "throng.items" -}}
{{- range . }}
- {{ toJson . }}
{{- end }}
{{- end -}}

{{/* Takes a part with its `volume`. */}}
{{- define "throng.claim" -}}
{{- if not .volume.claim -}}
---
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "throng.metadata" (merge (dict "annotations" (dict "helm.sh/resource-policy" "keep")) (pick . "root" "component")) }}
spec:
  accessModes: [{{ .volume.accessMode }}]
  resources: {requests: {storage: {{ .volume.size }}}}
  {{- with .volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
{{- end }}
{{- end -}}

{{- define "throng.claimVolume" -}}
{name: data, persistentVolumeClaim: {claimName: {{ .volume.claim | default (include "throng.partName" .) | quote }}}}
{{- end -}}

{{/* Takes a part with `maxUnavailable`. */}}
{{- define "throng.disruptionBudget" -}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "throng.metadata" . }}
spec:
  maxUnavailable: {{ .maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "throng.selector" . | nindent 6 }}
{{- end -}}
