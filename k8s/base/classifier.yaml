apiVersion: apps/v1
kind: Deployment
metadata: {name: classifier}
spec:
  selector:
    matchLabels: {app: classifier}
  template:
    metadata:
      labels: {app: classifier}
    spec:
      containers:
        - name: ridgeline
          args: [serve, classifier]
          envFrom: [{configMapRef: {name: settings}}]
          env:
            - name: RIDGELINE_CORES
              valueFrom: {resourceFieldRef: {resource: requests.cpu}}
          resources:
            requests: {cpu: "2", memory: 3Gi}
            limits: {memory: 3Gi} # it grows with the cores; see docs/overload.md
      volumes:
        - {name: cluster, secret: {secretName: classifier, defaultMode: 0440}}
---
# Headless, so that each coordinator spreads its calls over all the pods.
apiVersion: v1
kind: Service
metadata: {name: classifier}
spec:
  clusterIP: None
  publishNotReadyAddresses: true # see found-by-dns.yaml
  selector: {app: classifier}
  ports: [{name: grpc, port: 50051}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: classifier}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: classifier}
  minReplicas: 2
  maxReplicas: 16
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: classifier}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: classifier}
