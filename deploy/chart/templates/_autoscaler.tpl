{{/*
A pool's autoscaler. Takes its part. Demand is its platform's waiting assignments and the leased ones: on those that
wait alone, workers would be removed as soon as they were all busy.
*/}}
{{- define "throng.autoscaler" -}}
{{- $scaling := .values.autoscaling -}}
{{- $slots := eq .values.platform "grid" | ternary .values.grid.sessions .values.slots -}}
{{- if eq (toString $slots) "auto" -}}
{{- fail (printf "pool %s: autoscaling must know how many agents a worker runs; set worker.slots to a number" .pool) -}}
{{- end -}}
{{- if gt (int $scaling.minReplicas) (int $scaling.maxReplicas) -}}
{{- fail (printf "pool %s: autoscaling.minReplicas is more than autoscaling.maxReplicas" .pool) -}}
{{- end -}}
{{- $slots = int $slots | quote -}}
{{- $target := dict "apiVersion" "apps/v1" "kind" "Deployment" "name" (include "throng.partName" .) | toJson -}}
{{- $atOnce := dict "policies" (list (dict "type" "Pods" "value" $scaling.maxReplicas "periodSeconds" 15)) -}}
{{- $behavior := dict "scaleUp" $atOnce "scaleDown" (dict "stabilizationWindowSeconds" $scaling.scaleDownSeconds) | toJson -}}
---
{{- if eq $scaling.with "keda" }}
{{- if not (.root.Capabilities.APIVersions.Has "keda.sh/v1alpha1") -}}
{{- fail (printf "pool %s: the cluster has no KEDA; install it or choose autoscaling.with=hpa (helm template needs --api-versions keda.sh/v1alpha1)" .pool) -}}
{{- end }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
{{ include "throng.metadata" . }}
spec:
  scaleTargetRef: {{ $target }}
  minReplicaCount: {{ int $scaling.minReplicas }}
  maxReplicaCount: {{ int $scaling.maxReplicas }}
  pollingInterval: 5
  cooldownPeriod: {{ int $scaling.scaleDownSeconds }}
  advanced:
    horizontalPodAutoscalerConfig: {behavior: {{ $behavior }}}
  triggers:
    - type: metrics-api
      metricType: AverageValue
      metadata:
        url: http://{{ include "throng.name" .root }}-metrics.{{ .root.Release.Namespace }}.svc:7422/metrics
        format: prometheus
        valueLocation: {{ printf "throng_demand{platform=%q}" .values.platform | quote }}
        targetValue: {{ $slots }}
{{- else }}
{{- if eq (int $scaling.minReplicas) 0 -}}
{{- fail (printf "pool %s: a HorizontalPodAutoscaler cannot scale from zero; choose autoscaling.with=keda or raise autoscaling.minReplicas" .pool) -}}
{{- end }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
{{ include "throng.metadata" . }}
spec:
  scaleTargetRef: {{ $target }}
  minReplicas: {{ int $scaling.minReplicas }}
  maxReplicas: {{ int $scaling.maxReplicas }}
  behavior: {{ $behavior }}
  metrics:
    - type: External
      external:
        metric:
          name: {{ quote $scaling.metric }}
          selector: {matchLabels: {platform: {{ .values.platform }}}}
        target: {type: AverageValue, averageValue: {{ $slots }}}
{{- end }}
{{- end -}}
