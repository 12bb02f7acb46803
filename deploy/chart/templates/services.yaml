{{- $service := .Values.coordinator.service -}}
{{- $part := dict "root" . "component" "coordinator" "annotations" $service.annotations -}}
{{- if and (ne $service.type "ClusterIP") (not .Values.tls.secret) -}}
{{- fail (printf "a %s Service would carry the token and login secrets out of the cluster unencrypted; set tls.secret, or keep ClusterIP and use kubectl port-forward" $service.type) -}}
{{- end -}}
apiVersion: v1
kind: Service
{{ include "throng.metadata" $part }}
spec:
  type: {{ $service.type }}
  selector: {{- include "throng.selector" $part | nindent 4 }}
  ports:
    - {name: grpc, port: 7420, targetPort: grpc}
    - {name: live, port: 7421, targetPort: live}
---
# Metrics need no token, so they stay off a Service that may be exposed.
apiVersion: v1
kind: Service
{{ include "throng.metadata" (dict "root" . "component" "metrics") }}
spec:
  selector: {{- include "throng.selector" $part | nindent 4 }}
  ports:
    - {name: metrics, port: 7422, targetPort: metrics}
