# Set the image, the database and the shard count to your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: ridgeline
resources: [../../base]
components: [../../shard-count]
images:
  - {name: ridgeline, newName: registry.example.com/ridgeline, newTag: 0.1.0}
configMapGenerator:
  - name: store
    behavior: merge
    literals:
      - RIDGELINE_SHARD_COUNT=4
      - RIDGELINE_DATABASE=postgresql://ridgeline@postgres.example.com/ridgeline?sslmode=verify-full&sslrootcert=/run/ridgeline/database/ca.crt
