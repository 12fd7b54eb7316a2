apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - gateway.yaml
  - coordinator.yaml
  - classifier.yaml
  - replica-a
  - replica-b
  - policies.yaml
configMapGenerator:
  - name: settings
    literals:
      - RIDGELINE_MONITOR=0.0.0.0:9090
      - RIDGELINE_ALLOW_UNAUTHENTICATED_MONITOR=true
  # Each overlay adds RIDGELINE_DATABASE and RIDGELINE_SHARD_COUNT.
  - name: store
    literals:
      - RIDGELINE_DATABASE_PASSWORD_FILE=/run/ridgeline/database/password
      - RIDGELINE_ENCRYPTION_KEYS=/run/ridgeline/encryption/keys
patches:
  - path: every-service.yaml
    target: {kind: Deployment|StatefulSet}
  - path: grpc-services.yaml
    target: {kind: Deployment|StatefulSet, name: coordinator|classifier|shard-.*}
  - path: found-by-dns.yaml
    target: {kind: Deployment|StatefulSet, name: classifier|shard-.*}
