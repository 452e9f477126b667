apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: {{ .Release.Name }}
    spec:
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: service
          image: {{ .Values.image | quote }}
          ports:
            - { name: http, containerPort: {{ .Values.port }} }
            {{- with .Values.metricsPort }}
            - { name: metrics, containerPort: {{ . }} }
            {{- end }}
          env:
            {{- range $name, $value := .Values.env }}
            - { name: {{ $name | quote }}, value: {{ $value | quote }} }
            {{- end }}
            {{- range $name, $from := .Values.secretEnv }}
            - name: {{ $name | quote }}
              valueFrom:
                secretKeyRef: { name: {{ $from.secret | quote }}, key: {{ $from.key | quote }} }
            {{- end }}
          readinessProbe:
            httpGet: { path: /, port: http }
          resources:
            requests: { cpu: 50m, memory: 64Mi }
            limits: { cpu: 250m, memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
