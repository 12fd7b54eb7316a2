apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../shard]
nameSuffix: -b
labels:
  - pairs: {replica: b}
    includeSelectors: true
patches:
  # Were both replicas to roll at once, they would take the same slice down together.
  - target: {kind: StatefulSet}
    patch: |
      - {op: add, path: /spec/updateStrategy, value: {type: OnDelete}}
