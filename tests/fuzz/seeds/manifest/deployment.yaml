kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  template:
    metadata: {labels: {tier: front}}
    spec:
      terminationGracePeriodSeconds: 0x10
      initContainers:
      - {name: proxy, restartPolicy: Always, startupProbe: {grpc: {port: 9000, mode: TLS}}}
      containers:
      - name: app
        ports: [{name: http, containerPort: 8080, protocol: TCP}]
        livenessProbe: &probe
          httpGet: {port: htp, path: /$(A), httpHeaders: [{name: X-A, value: b}]}
          timeoutSecond: 1.0
        readinessProbe: {<<: *probe, timeoutSeconds: 20}
        lifecycle:
          stopSignal: SIGRTMIN+3
          postStart: {tcpSocket: {port: 1}}
          preStop: {exec: {command: [sh, -c, "sleep 1m && echo $A"]}}
