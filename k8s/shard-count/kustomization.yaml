# Gives each replica as many pods as the overlay's RIDGELINE_SHARD_COUNT.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
replacements:
  - source: {kind: ConfigMap, name: store, fieldPath: data.RIDGELINE_SHARD_COUNT}
    targets:
      - select: {kind: StatefulSet, labelSelector: replica}
        fieldPaths: [spec.replicas]
