{{- $url := .Values.coordinator.url | default (printf "%s://%s:7420" (include "throng.scheme" .) (include "throng.coordinatorHost" .)) -}}
{{- $ca := and .Values.tls.secret .Values.tls.caKey -}}
{{- if not .Values.pools -}}
{{- fail "pools is empty, so there would be no workers; write a pool with no overrides as `chromium: {}`" -}}
{{- end -}}
{{- range $pool, $overrides := .Values.pools }}
{{- $values := mergeOverwrite (deepCopy $.Values.worker) (deepCopy $overrides) -}}
{{- $image := mergeOverwrite (deepCopy $.Values.image) $values.image -}}
{{- $part := dict "root" $ "component" "worker" "pool" $pool "values" $values "image" $image "podAnnotations" (include "throng.scraped" $ | fromYaml) "maxUnavailable" "25%" }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "throng.metadata" $part }}
spec:
  {{- if eq $values.autoscaling.with "none" }}
  replicas: {{ int $values.replicas }}
  {{- end }}
  # Workers are large, and an update must not wait for room for one more.
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}}
  selector:
    matchLabels: {{- include "throng.selector" $part | nindent 6 }}
  template:
    {{- include "throng.pod" $part | nindent 4 }}
      containers:
        - {{ include "throng.container" $part | indent 10 | trim }}
          args:
            - worker
            - {{ print "--coordinator=" $url | quote }}
            - --metrics={{ $.Values.listen }}:7422
            {{- if ne (toString $values.slots) "auto" }}
            - --slots={{ int $values.slots }}
            {{- end }}
            {{- include "throng.items" $values.args | indent 12 }}
          ports:
            - {name: metrics, containerPort: 7422}
          {{- include "throng.process" $part | nindent 10 }}
            {{- if $ca }}
            - {name: THRONG_CA, value: /etc/throng/tls/ca.crt}
            {{- end }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if $ca }}
            - {name: ca, mountPath: /etc/throng/tls, readOnly: true}
            {{- end }}
            {{- include "throng.items" $values.volumeMounts | indent 12 }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- if $ca }}
        - {{ include "throng.caVolume" (dict "secret" $.Values.tls.secret "key" $ca) }}
        {{- end }}
        {{- include "throng.items" $values.volumes | indent 8 }}
{{ include "throng.disruptionBudget" $part }}
{{- if ne $values.autoscaling.with "none" }}
{{ include "throng.autoscaler" $part }}
{{- end }}
{{- end }}
