{{/*
What a pool's platform adds to its workers, as YAML with `args` and `env`. Takes its part. It refuses values that would
leak a secret, share a device or do nothing.
*/}}
{{- define "throng.platform" -}}
{{- $pool := printf "pools.%s" .pool -}}
{{- $platform := .values.platform -}}
{{- $grid := .values.grid -}}
{{- $adb := .values.adb -}}
{{- range $section, $owner := dict "grid" "grid" "adb" "android" -}}
{{- if and (hasKey $.overrides $section) (ne $platform $owner) -}}
{{- fail (printf "%s.%s is for the platform %s; set %s.platform to that" $pool $section $owner $pool) -}}
{{- end -}}
{{- end -}}

{{- if eq $platform "grid" -}}
{{- if not $grid.url }}{{ fail (printf "set %s.grid.url to the address of the WebDriver server" $pool) }}{{ end -}}
{{- if contains "@" $grid.url -}}
{{- fail (printf "%s.grid.url holds credentials; put them in a Secret, and name it in grid.secret" $pool) -}}
{{- end }}
args:
  - {{ print "--webdriver=" $grid.url | quote }}
  - --webdriver-sessions={{ int $grid.sessions }}
{{- with $grid.secret }}
env:
  {{- range $name := list "THRONG_WEBDRIVER_USER" "THRONG_WEBDRIVER_KEY" }}
  - {{ include "throng.fromSecret" (list $name $grid.secret $name) }}
  {{- end }}
{{- end }}

{{- else if eq $platform "android" -}}
{{- if not $adb.server }}{{ fail (printf "set %s.adb.server to the HOST:PORT of the adb server" $pool) }}{{ end -}}
{{- if or (gt (int .values.replicas) 1) (ne .values.autoscaling.with "none") -}}
{{- fail (printf "%s: two workers would drive the same devices; give each adb host a pool of one worker" $pool) -}}
{{- end }}
args:
  - --android
  {{- range $adb.devices }}
  - {{ print "--device=" . | quote }}
  {{- end }}
env:
  - {name: ADB_SERVER_SOCKET, value: {{ print "tcp:" $adb.server | quote }}}

{{- else }}
args: [--browser={{ $platform }}]
{{- end }}
{{- end -}}

{{/* Refuses two pools that could drive one device. Takes a list of the pools' parts. */}}
{{- define "throng.checkDevices" -}}
{{- $earlier := list -}}
{{- range $part := . -}}
{{- if eq $part.values.platform "android" -}}
{{- $adb := $part.values.adb -}}
{{- range $other := $earlier -}}
{{- $both := concat ($adb.devices | uniq) ($other.values.adb.devices | uniq) -}}
{{- $overlap := or (not $adb.devices) (not $other.values.adb.devices) (ne (len $both) (len (uniq $both))) -}}
{{- if and (eq $adb.server $other.values.adb.server) $overlap -}}
{{- fail (printf "pools %s and %s would drive the same devices; list different ones in adb.devices" $other.pool $part.pool) -}}
{{- end -}}
{{- end -}}
{{- $earlier = append $earlier $part -}}
{{- end -}}
{{- end -}}
{{- end -}}
