# Gathers every node's agent. Keep the job that matches how they are deployed.
scrape_configs:
  # daemonset.yaml, whose Service has one address for each node. The `instance` label tells which.
  - job_name: probekit
    # Keep the `namespace`, `pod` and `container` of what is probed, not the agent's own.
    honor_labels: true
    dns_sd_configs:
      - names: [probekit.kube-system.svc.cluster.local]
        type: A
        port: 9810

  # probekit.service
  - job_name: probekit-hosts
    honor_labels: true
    static_configs:
      - targets: ["node-1.example:9810", "node-2.example:9810"]
