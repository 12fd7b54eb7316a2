apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: shard}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: shard}
---
# Nothing comes in, but for what the other policies allow, and scrapes.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: scrapes-only}
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
      ports: [{port: 9090}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: clients-to-coordinator}
spec:
  podSelector:
    matchLabels: {app: coordinator}
  policyTypes: [Ingress]
  ingress: [{ports: [{port: 50051}]}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: coordinator-to-services}
spec:
  podSelector:
    matchExpressions: [{key: app, operator: In, values: [classifier, shard]}]
  policyTypes: [Ingress]
  ingress:
    - from: [{podSelector: {matchLabels: {app: coordinator}}}]
      ports: [{port: 50051}]
---
# The classifier decodes whatever callers send, and needs to reach nothing.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: classifier-calls-nobody}
spec:
  podSelector:
    matchLabels: {app: classifier}
  policyTypes: [Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: clients-to-gateway-to-coordinator}
spec:
  podSelector:
    matchLabels: {app: gateway}
  policyTypes: [Ingress, Egress]
  ingress: [{ports: [{port: 8080}]}]
  egress:
    - to: [{podSelector: {matchLabels: {app: coordinator}}}]
      ports: [{port: 50051}]
    # DNS, which may be a pod or a cache on the node.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
