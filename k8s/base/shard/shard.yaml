# One replica of the whole gallery: pod N holds slice N.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: shard}
spec:
  serviceName: shard
  replicas: 0 # set from RIDGELINE_SHARD_COUNT
  podManagementPolicy: Parallel
  # A snapshot that no shard follows any more would keep deleted subjects.
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}
  selector:
    matchLabels: {app: shard}
  template:
    metadata:
      labels: {app: shard}
    spec:
      affinity: # a slice's replicas keep to different nodes
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchExpressions: [{key: app, operator: In, values: [shard]}]
                matchLabelKeys: [apps.kubernetes.io/pod-index]
      containers:
        - name: ridgeline
          args: [serve, shard]
          envFrom: [{configMapRef: {name: settings}}, {configMapRef: {name: store}}]
          env:
            - {name: RIDGELINE_SNAPSHOTS, value: /var/lib/ridgeline/snapshots}
            - name: RIDGELINE_SHARD
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}}
            - name: RIDGELINE_CORES
              valueFrom: {resourceFieldRef: {resource: requests.cpu}}
          resources:
            requests: {cpu: "2", memory: 4Gi} # no limit, since it grows with the galleries
          volumeMounts:
            - {name: snapshots, mountPath: /var/lib/ridgeline}
            - {name: database, mountPath: /run/ridgeline/database, readOnly: true}
            - {name: encryption, mountPath: /run/ridgeline/encryption, readOnly: true}
      volumes:
        - {name: cluster, secret: {secretName: shard, defaultMode: 0440}}
        - {name: database, secret: {secretName: database, defaultMode: 0440}}
        - {name: encryption, secret: {secretName: encryption, defaultMode: 0440}}
  volumeClaimTemplates:
    - metadata: {name: snapshots}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata: {name: shard}
spec:
  clusterIP: None
  publishNotReadyAddresses: true # see found-by-dns.yaml
  selector: {app: shard}
  ports: [{name: grpc, port: 50051}]
