{{/* The start of every object's name. With 30 characters, the names that Kubernetes and KEDA derive still fit. */}}
{{- define "throng.name" -}}
{{- $name := .Release.Name | replace "." "-" -}}
{{- if not (hasPrefix "throng" $name) }}{{ $name = print "throng-" $name }}{{ end -}}
{{- if gt (len $name) 30 }}{{ $name = print (trunc 24 $name) (sha256sum $name | trunc 6) }}{{ end -}}
{{- $name -}}
{{- end -}}

{{- define "throng.secretName" -}}
{{- .Values.secret | default (include "throng.name" .) -}}
{{- end -}}

{{- define "throng.coordinatorHost" -}}
{{- include "throng.name" . }}-coordinator.{{ .Release.Namespace }}.svc
{{- end -}}

{{- define "throng.scheme" -}}
{{- if .Values.tls.secret }}https{{ else }}http{{ end -}}
{{- end -}}

{{/* The next three take a part: a dict of root, component and, for one pool of workers, pool. */}}

{{- define "throng.selector" -}}
app.kubernetes.io/name: throng
app.kubernetes.io/instance: {{ quote .root.Release.Name }}
app.kubernetes.io/component: {{ .component }}
{{- with .pool }}
throng-pool: {{ quote . }}
{{- end }}
{{- end -}}

{{- define "throng.partName" -}}
{{- include "throng.name" .root }}-{{ .component }}{{ with .pool }}-{{ . }}{{ end -}}
{{- end -}}

{{/* A part's metadata. The dict may also hold a name and annotations. */}}
{{- define "throng.metadata" -}}
metadata:
  name: {{ .name | default (include "throng.partName" .) }}
  namespace: {{ quote .root.Release.Namespace }}
  labels:
    {{- include "throng.selector" . | nindent 4 }}
    app.kubernetes.io/version: {{ quote .root.Chart.AppVersion }}
    app.kubernetes.io/managed-by: {{ .root.Release.Service }}
  {{- with .annotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- end -}}
