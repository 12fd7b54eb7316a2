groups:
  - name: ridgeline
    rules:
      - alert: RidgelineServiceDown
        # Under another job's name, a service is known by the metrics that it once had.
        expr: |
          up{job="ridgeline"} == 0
            or (up == 0 and on (job, instance) last_over_time(ridgeline_ready[1d]))
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer."}
      - alert: RidgelineNotReady
        expr: ridgeline_ready == 0
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} is running but not ready."}
      - alert: RidgelineCallsFailing
        expr: |
          sum by (instance) (rate(ridgeline_calls_total{code=~"INTERNAL|UNAVAILABLE|DATA_LOSS|FAILED_PRECONDITION"}[5m]))
            / sum by (instance) (rate(ridgeline_calls_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Over 1% of the calls to {{ $labels.instance }} fail."}
      - alert: RidgelineOverloaded
        expr: sum by (instance) (rate(ridgeline_calls_total{code="RESOURCE_EXHAUSTED"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} is turning calls away."}
      - alert: RidgelineSlowSearches
        expr: histogram_quantile(0.99, sum by (le) (rate(ridgeline_stage_seconds_bucket{stage="total"}[5m]))) > 2.5
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Over 1% of searches take more than 2.5 s."}
      - alert: RidgelineShardBehind
        expr: ridgeline_follower_lag > 100
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} is falling behind the database."}
      - alert: RidgelineRefusedKeys
        expr: sum by (instance) (rate(ridgeline_calls_total{code=~"UNAUTHENTICATED|PERMISSION_DENIED"}[5m])) > 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} refuses more than one caller a second."}
      - alert: RidgelineAuditWaiting
        expr: ridgeline_audit_waiting > 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} cannot write to the audit trail."}
      - alert: RidgelineDamagedSubjects
        expr: max by (gallery) (ridgeline_damaged_subjects or ridgeline_set_aside) > 0
        labels: {severity: critical}
        annotations: {summary: "Gallery {{ $labels.gallery }} has damaged subjects; run `ridgeline check`."}
