# What the coordinator, the classifier and the shards add: they speak gRPC, with mutual TLS.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  template:
    spec:
      containers:
        - name: ridgeline
          ports:
            - {name: grpc, containerPort: 50051}
          env:
            - {name: RIDGELINE_LISTEN, value: "0.0.0.0:50051"}
            - {name: RIDGELINE_CLUSTER_TLS, value: /run/ridgeline/cluster}
          volumeMounts:
            - {name: cluster, mountPath: /run/ridgeline/cluster, readOnly: true}
