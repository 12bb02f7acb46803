{{- $values := .Values.coordinator -}}
{{- $artifacts := .Values.artifacts -}}
{{- $redis := .Values.redis -}}
{{- $tls := .Values.tls.secret -}}
{{- $secret := include "throng.secretName" . -}}
{{- $part := dict "root" . "component" "coordinator" "values" $values "image" .Values.image "podAnnotations" (include "throng.scraped" . | fromYaml) "maxUnavailable" 1 -}}
{{- $store := dict "root" . "component" "artifacts" "volume" $artifacts.volume -}}
{{- $shared := or (ne $artifacts.s3 "") (eq $artifacts.volume.accessMode "ReadWriteMany") -}}
{{- $replicas := eq (toString $values.replicas) "auto" | ternary (ternary 2 1 $shared) $values.replicas | int -}}
{{- if and (gt $replicas 1) (not $shared) -}}
{{- fail (printf "%d coordinators cannot share a %s volume, so screenshots would be lost; set artifacts.s3, or artifacts.volume.accessMode=ReadWriteMany, or coordinator.replicas=1" $replicas $artifacts.volume.accessMode) -}}
{{- end -}}
{{- /* Checked here and not in the schema, whose message would repeat a password. */ -}}
{{- if regexMatch "://[^@/]*:.*@" $redis.url -}}
{{- fail "redis.url holds a password, which would show in the pod's arguments; put it in a Secret and name that in redis.password.secret" -}}
{{- end -}}
{{- if not (regexMatch `^(rediss?(\+sentinel|\+cluster)?://\S+)?$` $redis.url) -}}
{{- fail "redis.url must start with redis://, rediss://, redis+sentinel:// or redis+cluster://" -}}
{{- end -}}
apiVersion: v1
kind: ServiceAccount
{{ include "throng.metadata" (dict "root" . "component" "coordinator" "annotations" $values.serviceAccountAnnotations) }}
---
apiVersion: apps/v1
kind: Deployment
{{- /*
A coordinator refuses to start while one with other artifacts runs, so a rolling update to another store would never
end. Under a new name, the old Deployment is deleted instead.
*/}}
{{- $name := include "throng.partName" $part }}
{{- with or $artifacts.s3 $artifacts.volume.claim }}{{ $name = print $name "-" (sha256sum . | trunc 6) }}{{ end }}
{{ include "throng.metadata" (dict "root" . "component" "coordinator" "name" $name) }}
spec:
  replicas: {{ $replicas }}
  {{- if $shared }}
  strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}
  {{- else }}
  # The volume must leave its node before the next pod can have it.
  strategy: {type: Recreate}
  {{- end }}
  selector:
    matchLabels: {{- include "throng.selector" $part | nindent 6 }}
  template:
    {{- include "throng.pod" $part | nindent 4 }}
      serviceAccountName: {{ include "throng.partName" $part }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "throng.selector" $part | nindent 14 }}
      containers:
        - {{ include "throng.container" $part | indent 10 | trim }}
          args:
            - coordinator
            - --listen={{ .Values.listen }}:7420
            - --live={{ .Values.listen }}:7421
            - --metrics={{ .Values.listen }}:7422
            - {{ print "--redis=" ($redis.url | default (printf "redis://%s-redis:6379" (include "throng.name" .))) | quote }}
            - {{ print "--artifacts=" ($artifacts.s3 | default "/var/lib/throng/artifacts") | quote }}
            {{- with $values.retention }}
            - --retention={{ . }}
            {{- end }}
            {{- if $tls }}
            - --tls-cert=/etc/throng/tls/tls.crt
            - --tls-key=/etc/throng/tls/tls.key
            {{- end }}
          ports:
            - {name: grpc, containerPort: 7420}
            - {name: live, containerPort: 7421}
            - {name: metrics, containerPort: 7422}
          {{- include "throng.process" $part | nindent 10 }}
            - {{ include "throng.fromSecret" (list "THRONG_SECRETS_KEY" $secret "THRONG_SECRETS_KEY") }}
            {{- if not $redis.url }}
            - {{ include "throng.fromSecret" (list "THRONG_REDIS_PASSWORD" $secret "THRONG_REDIS_PASSWORD") }}
            {{- else if $redis.password.secret }}
            - {{ include "throng.fromSecret" (list "THRONG_REDIS_PASSWORD" $redis.password.secret $redis.password.key) }}
            {{- end }}
            {{- if $redis.ca.secret }}
            - {name: THRONG_REDIS_CA, value: /etc/throng/redis/ca.crt}
            {{- end }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if not $artifacts.s3 }}
            - {name: data, mountPath: /var/lib/throng}
            {{- end }}
            {{- if $tls }}
            - {name: tls, mountPath: /etc/throng/tls, readOnly: true}
            {{- end }}
            {{- if $redis.ca.secret }}
            - {name: ca, mountPath: /etc/throng/redis, readOnly: true}
            {{- end }}
            {{- include "throng.items" $values.volumeMounts | indent 12 }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- if not $artifacts.s3 }}
        - {{ include "throng.claimVolume" $store }}
        {{- end }}
        {{- if $tls }}
        - {name: tls, secret: {secretName: {{ quote $tls }}}}
        {{- end }}
        {{- if $redis.ca.secret }}
        - {{ include "throng.caVolume" $redis.ca }}
        {{- end }}
        {{- include "throng.items" $values.volumes | indent 8 }}
{{ include "throng.disruptionBudget" $part }}
{{- if not $artifacts.s3 }}
{{ include "throng.claim" $store }}
{{- end }}
