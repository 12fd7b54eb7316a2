# HTTPS and the console. It is only a client of the coordinator, and holds no other secret.
apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway}
spec:
  selector:
    matchLabels: {app: gateway}
  template:
    metadata:
      labels: {app: gateway}
    spec:
      containers:
        - name: ridgeline
          args: [serve, gateway]
          ports:
            - {name: https, containerPort: 8080}
          envFrom: [{configMapRef: {name: settings}}]
          env:
            - {name: RIDGELINE_HTTP, value: "0.0.0.0:8080"}
            - {name: RIDGELINE_TLS, value: /run/ridgeline/public}
            - {name: RIDGELINE_COORDINATOR, value: "coordinator:50051"}
            - {name: RIDGELINE_COORDINATOR_CA, value: /run/ridgeline/public/ca.crt}
            # A name in the public certificate. `ridgeline secrets` always includes this one.
            - {name: RIDGELINE_COORDINATOR_NAME, value: localhost}
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: public, mountPath: /run/ridgeline/public, readOnly: true}
      volumes:
        - {name: public, secret: {secretName: public, defaultMode: 0440}}
---
apiVersion: v1
kind: Service
metadata: {name: gateway}
spec:
  selector: {app: gateway}
  ports: [{name: https, port: 8080}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: gateway}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gateway}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: gateway}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: gateway}
