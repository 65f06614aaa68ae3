# What the agent on each node watches. It is only read, never applied to a cluster: each container
# stands for a service that already runs on the node.
apiVersion: v1
kind: Pod
metadata:
  name: node
  namespace: kube-system
spec:
  containers:
    - name: kubelet
      readinessProbe:
        httpGet: {path: /healthz, port: 10248}
    - name: kube-proxy
      readinessProbe:
        httpGet: {path: /healthz, port: 10256}
    - name: sshd
      readinessProbe:
        tcpSocket: {port: 22}
        periodSeconds: 30
