{{- $redis := .Values.redis -}}
{{- if not $redis.url -}}
{{- if or $redis.password.secret $redis.ca.secret -}}
{{- fail "redis.password and redis.ca are for a Redis of your own; set redis.url too, or put the bundled Redis's password in the Secret that `secret` names" -}}
{{- end -}}
{{- $files := (.Files.Glob "redis/*").AsConfig -}}
{{- $part := dict "root" . "component" "redis" "values" $redis "image" $redis.image "volume" $redis.volume "podAnnotations" (dict "checksum/config" (sha256sum $files)) -}}
apiVersion: v1
kind: ConfigMap
{{ include "throng.metadata" $part }}
data: {{- $files | nindent 2 }}
---
apiVersion: v1
kind: Service
{{ include "throng.metadata" $part }}
spec:
  selector: {{- include "throng.selector" $part | nindent 4 }}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
apiVersion: apps/v1
kind: StatefulSet
{{ include "throng.metadata" $part }}
spec:
  replicas: 1
  serviceName: {{ include "throng.partName" $part }}
  selector:
    matchLabels: {{- include "throng.selector" $part | nindent 6 }}
  template:
    {{- include "throng.pod" $part | nindent 4 }}
      containers:
        - {{ include "throng.container" $part | indent 10 | trim }}
          command: [sh, /etc/throng/start.sh]
          env:
            - {{ include "throng.fromSecret" (list "REDISCLI_AUTH" (include "throng.secretName" .) "THRONG_REDIS_PASSWORD") }}
            - {name: MEMORY_LIMIT, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: "1"}}}
          ports:
            - {name: redis, containerPort: 6379}
          # Redis accepts connections while it loads its log, and answers PING once it has.
          livenessProbe: {tcpSocket: {port: redis}, periodSeconds: 10, failureThreshold: 6}
          readinessProbe: {exec: {command: [redis-cli, -e, ping]}, periodSeconds: 3, timeoutSeconds: 10}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /etc/throng, readOnly: true}
      volumes:
        - {{ include "throng.claimVolume" $part }}
        - {name: config, configMap: {name: {{ include "throng.partName" $part }}}}
{{ include "throng.claim" $part }}
{{- end }}
