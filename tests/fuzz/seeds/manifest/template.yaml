name: {{ .Values.name }}
{{- if .Values.probe }}
startupProbe: {}
{{- end }}
