apiVersion: apps/v1
kind: Deployment
metadata: {name: coordinator}
spec:
  selector:
    matchLabels: {app: coordinator}
  template:
    metadata:
      labels: {app: coordinator}
    spec:
      containers:
        - name: ridgeline
          args: [serve, coordinator]
          envFrom: [{configMapRef: {name: settings}}, {configMapRef: {name: store}}]
          env:
            - {name: RIDGELINE_TLS, value: /run/ridgeline/public}
            - {name: RIDGELINE_CLASSIFIER, value: "classifier:50051"}
            - name: RIDGELINE_SHARD_ADDRESSES
              value: "shard-a-{}.shard-a:50051|shard-b-{}.shard-b:50051"
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 4Gi} # a flood of uploads can overshoot its bound for a moment
          volumeMounts:
            - {name: public, mountPath: /run/ridgeline/public, readOnly: true}
            - {name: database, mountPath: /run/ridgeline/database, readOnly: true}
            - {name: encryption, mountPath: /run/ridgeline/encryption, readOnly: true}
      volumes:
        - {name: cluster, secret: {secretName: coordinator, defaultMode: 0440}}
        - {name: public, secret: {secretName: public, defaultMode: 0440}}
        - {name: database, secret: {secretName: database, defaultMode: 0440}}
        - {name: encryption, secret: {secretName: encryption, defaultMode: 0440}}
---
apiVersion: v1
kind: Service
metadata: {name: coordinator}
spec:
  selector: {app: coordinator}
  ports: [{name: grpc, port: 50051}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: coordinator}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: coordinator}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: coordinator}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: coordinator}
