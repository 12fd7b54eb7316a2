apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../shard]
nameSuffix: -a
labels:
  - pairs: {replica: a}
    includeSelectors: true
