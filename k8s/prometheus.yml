# For a Prometheus in the namespace `monitoring` that may list the pods of `ridgeline`.
rule_files: [../docker/alerts.yml]
scrape_configs:
  - job_name: ridgeline
    kubernetes_sd_configs:
      - role: pod
        namespaces: {names: [ridgeline]}
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: monitor, action: keep}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: instance}
