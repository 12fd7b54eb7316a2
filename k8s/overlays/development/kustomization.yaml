apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: ridgeline
resources: [../../base, postgres.yaml]
components: [../../shard-count]
images:
  - {name: ridgeline, newTag: local}
configMapGenerator:
  - name: store
    behavior: merge
    literals:
      - RIDGELINE_SHARD_COUNT=2
      - RIDGELINE_DATABASE=postgresql://ridgeline@postgres/ridgeline
patches:
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - {op: replace, path: /spec/minReplicas, value: 1}
  - target: {kind: Deployment|StatefulSet, name: gateway|coordinator|classifier|shard-.*}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/resources/requests
        value: {cpu: 200m, memory: 400Mi}
