# promtool test rules docker/alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a healthy service raises no alert, and a sick one raises them all
    interval: 1m
    input_series:
      - {series: 'up{job="ridgeline", instance="well"}', values: 1x20}
      - {series: 'ridgeline_ready{instance="well"}', values: 0 0 1x18}
      - {series: 'ridgeline_follower_lag{instance="well"}', values: 3x20}
      - {series: 'ridgeline_calls_total{instance="well", code="OK"}', values: 0+1000x20}
      - {series: 'ridgeline_calls_total{instance="well", code="NOT_FOUND"}', values: 0+500x20}
      - {series: 'ridgeline_audit_waiting{instance="well"}', values: 0 9 0x18}
      - {series: 'ridgeline_audit_waiting{instance="sick"}', values: 0+10x20}
      - {series: 'up{job="ridgeline", instance="sick"}', values: 0x20}
      - {series: 'ridgeline_ready{instance="sick"}', values: 0x20}
      - {series: 'ridgeline_follower_lag{instance="sick"}', values: 0+100x20}
      - {series: 'ridgeline_calls_total{instance="sick", code="UNAVAILABLE"}', values: 0+10x20}
      - {series: 'ridgeline_calls_total{instance="sick", code="RESOURCE_EXHAUSTED"}', values: 0+1x20}
      - {series: 'ridgeline_calls_total{instance="sick", code="UNAUTHENTICATED"}', values: 0+99x20}
      - {series: 'ridgeline_stage_seconds_bucket{stage="total", le="2.5"}', values: 0+9x20}
      - {series: 'ridgeline_stage_seconds_bucket{stage="total", le="5.0"}', values: 0+10x20}
      - {series: 'ridgeline_stage_seconds_bucket{stage="total", le="+Inf"}', values: 0+10x20}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{instance="sick"}', value: 7}
          - {labels: "{}", value: 1}
  - name: a service is missed under any job's name, and other programs are not
    interval: 1m
    input_series:
      - {series: 'up{job="kubernetes-pods", instance="ours"}', values: 1x5 0x15}
      - {series: 'ridgeline_ready{job="kubernetes-pods", instance="ours"}', values: 1x5 stale}
      - {series: 'up{job="kubernetes-pods", instance="other"}', values: 1x5 0x15}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="RidgelineServiceDown", instance="ours"}', value: 1}
