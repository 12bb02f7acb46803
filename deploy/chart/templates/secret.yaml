{{/* A hook is not part of the release, so no upgrade, rollback or uninstall changes it once it exists. */}}
{{- $name := include "throng.name" . -}}
{{- if and (not .Values.secret) (not (lookup "v1" "Secret" .Release.Namespace $name)) }}
apiVersion: v1
kind: Secret
{{ include "throng.metadata" (dict "root" . "component" "secret" "name" $name "annotations" (dict "helm.sh/hook" "pre-install,pre-upgrade")) }}
data:
  {{- range list "THRONG_TOKEN" "THRONG_SECRETS_KEY" "THRONG_REDIS_PASSWORD" }}
  {{ . }}: {{ randAlphaNum 43 | b64enc }}
  {{- end }}
{{- end }}
