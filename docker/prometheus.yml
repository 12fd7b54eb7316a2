global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: ridgeline
    static_configs:
      - targets: ["gateway:9090", "coordinator:9090", "classifier:9090", "shard-0:9090", "shard-1:9090"]
