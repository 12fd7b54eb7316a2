# The coordinator looks up the address of each classifier and shard pod, and the cluster's DNS may
# repeat an old answer for 30 s. So their Services publish a pod from its start, and it counts as
# ready only when every cache has learnt of it. Until then, no rollout or drain takes another away.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  template:
    spec:
      containers:
        - name: ridgeline
          readinessProbe: {initialDelaySeconds: 35}
