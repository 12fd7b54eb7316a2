apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespace.yaml, coordinator.yaml, classifier.yaml, replica-a, replica-b, policies.yaml]
configMapGenerator:
  - name: settings
    literals:
      - RIDGELINE_LISTEN=0.0.0.0:50051
      - RIDGELINE_MONITOR=0.0.0.0:9090
      - RIDGELINE_ALLOW_UNAUTHENTICATED_MONITOR=true
      - RIDGELINE_CLUSTER_TLS=/run/ridgeline/cluster
  # Each overlay adds RIDGELINE_DATABASE and RIDGELINE_SHARD_COUNT.
  - name: store
    literals:
      - RIDGELINE_DATABASE_PASSWORD_FILE=/run/ridgeline/database/password
      - RIDGELINE_ENCRYPTION_KEYS=/run/ridgeline/encryption/keys
patches:
  - path: every-service.yaml
    target: {kind: Deployment|StatefulSet}
