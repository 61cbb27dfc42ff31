{{- /* Prints each of the manifests, with the deploy-time secrets in their places. */}}
{{- range .Values.manifests }}
{{- $object := mustToJson . }}
{{- range $name, $value := $.Values.secrets }}
{{- $escaped := mustToJson $value | trimPrefix "\"" | trimSuffix "\"" }}
{{- $object = replace (printf "[TF_VAR_%s]" $name) $escaped $object }}
{{- end }}
---
{{ $object }}
{{- end }}
