{{- $url := .Values.coordinator.url | default (printf "%s://%s:7420" (include "throng.scheme" .) (include "throng.coordinatorHost" .)) -}}
{{- $ca := and .Values.tls.secret .Values.tls.caKey -}}
{{- if not .Values.pools -}}
{{- fail "pools is empty, so there would be no workers; write a pool with no overrides as `chromium: {}`" -}}
{{- end -}}
{{- $parts := list -}}
{{- range $pool, $overrides := .Values.pools }}
{{- $values := mergeOverwrite (deepCopy $.Values.worker) (deepCopy $overrides) -}}
{{- $named := has $pool (list "firefox" "grid" "android") | ternary $pool "chromium" -}}
{{- $platform := $values.platform | default $named -}}
{{- $_ := set $values "platform" $platform -}}
{{- if eq $platform "android" -}}
{{- /* What `worker` says of numbers is meant for browsers. */ -}}
{{- $_ = set $values "replicas" (dig "replicas" 1 $overrides) -}}
{{- $_ = set $values.autoscaling "with" (dig "autoscaling" "with" "none" $overrides) -}}
{{- end -}}
{{- $image := mergeOverwrite (deepCopy $.Values.image) $values.image -}}
{{- if and (eq $platform "firefox") (not (dig "image" "repository" "" $overrides)) -}}
{{- $_ = set $image "repository" (print $image.repository "-firefox") -}}
{{- end -}}
{{- $part := dict "root" $ "component" "worker" "pool" $pool "values" $values "overrides" $overrides "image" $image "podAnnotations" (include "throng.scraped" $ | fromYaml) "maxUnavailable" "25%" }}
{{- $parts = append $parts $part }}
{{- $added := include "throng.platform" $part | fromYaml }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "throng.metadata" $part }}
spec:
  {{- if eq $values.autoscaling.with "none" }}
  replicas: {{ int $values.replicas }}
  {{- end }}
  {{- if eq $platform "android" }}
  # The old worker must have let go of the devices.
  strategy: {type: Recreate}
  {{- else }}
  # Workers are large, and an update must not wait for room for one more.
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}}
  {{- end }}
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
            {{- include "throng.items" (concat $added.args $values.args) | indent 12 }}
          ports:
            - {name: metrics, containerPort: 7422}
          {{- include "throng.process" $part | nindent 10 }}
            {{- include "throng.items" $added.env | indent 12 }}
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
{{- include "throng.checkDevices" $parts }}
