{{- $policy := .Values.networkPolicy -}}
{{- if $policy.enabled -}}
{{- $coordinator := dict "root" . "component" "coordinator" -}}
{{- $worker := dict "root" . "component" "worker" -}}
{{- $redis := dict "root" . "component" "redis" -}}
{{- $coordinators := dict "matchLabels" (include "throng.selector" $coordinator | fromYaml) | toJson -}}
{{- $workers := dict "matchLabels" (include "throng.selector" $worker | fromYaml) | toJson -}}
{{- /* A rule with no peers would admit everyone. */ -}}
{{- $monitoring := list -}}
{{- with $policy.monitoring }}{{ $monitoring = list (dict "from" . "ports" (list (dict "port" 7422))) }}{{ end -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "throng.metadata" $coordinator }}
spec:
  podSelector: {{ $coordinators }}
  policyTypes: [Ingress]
  ingress:
    - from: [{podSelector: {{ $workers }}}]
      ports: [{port: 7420}]
    - ports: [{port: 7420}, {port: 7421}]
      {{- with $policy.clients }}
      from: {{ toJson . }}
      {{- end }}
    {{- include "throng.items" $monitoring | indent 4 }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "throng.metadata" $worker }}
spec:
  podSelector: {{ $workers }}
  policyTypes: [Ingress, Egress]
  ingress: {{ toJson $monitoring }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - to: [{podSelector: {{ $coordinators }}}]
      ports: [{port: 7420}]
    {{- include "throng.items" $policy.app | indent 4 }}
{{- if not .Values.redis.url }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "throng.metadata" $redis }}
spec:
  podSelector:
    matchLabels: {{- include "throng.selector" $redis | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{podSelector: {{ $coordinators }}}]
      ports: [{port: 6379}]
{{- end }}
{{- end }}
