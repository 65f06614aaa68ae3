# One agent on each node, watching the services in targets.yaml. Build an image that holds the
# static `probekit` command at /probekit, put its name below, then:
#
#   kubectl -n kube-system create configmap probekit --from-file=targets.yaml
#   kubectl apply -f daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: probekit
  namespace: kube-system
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: probekit}
  template:
    metadata:
      labels: {app.kubernetes.io/name: probekit}
    spec:
      # So that 127.0.0.1 is the node. Port 9810 is then open to whatever can reach the node.
      hostNetwork: true
      # Or the host's network would bring the node's resolver, which knows no Service's name.
      dnsPolicy: ClusterFirstWithHostNet
      nodeSelector: {kubernetes.io/os: linux}
      automountServiceAccountToken: false
      tolerations:
        - operator: Exists
      containers:
        - name: probekit
          image: probekit
          imagePullPolicy: IfNotPresent
          command: [/probekit, watch]
          args: [-f, /etc/probekit/targets.yaml, --reload, --already-running, --listen, "0.0.0.0:9810"]
          ports:
            - {name: metrics, containerPort: 9810}
          # /livez as a whole fails when a target does, which is no reason to restart the agent.
          livenessProbe:
            httpGet: {path: /livez/ping, port: metrics}
          resources:
            requests: {cpu: 10m, memory: 16Mi}
            limits: {memory: 128Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: targets, mountPath: /etc/probekit, readOnly: true}
      volumes:
        - name: targets
          configMap: {name: probekit}
---
# Lets Prometheus find every agent by DNS, with no rights on the API server.
apiVersion: v1
kind: Service
metadata:
  name: probekit
  namespace: kube-system
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: probekit}
  ports:
    - {name: metrics, port: 9810}
