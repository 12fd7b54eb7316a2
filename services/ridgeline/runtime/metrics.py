"""Prometheus metrics. docker/alerts.yml and the dashboard read these names."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)

READY = Gauge("ridgeline_ready", "1 once the service is compiled, loaded and caught up")
CALLS = Counter("ridgeline_calls", "Calls that have ended", ["method", "code"])
CALL_SECONDS = Histogram("ridgeline_call_seconds", "Time a call", ["method"], buckets=_SECONDS)
IN_FLIGHT = Gauge("ridgeline_calls_in_flight", "Calls being served")
OPEN_CALLS = Gauge("ridgeline_calls_open", "Calls being served, or whose request is awaited")
CALL_MEMORY = Gauge("ridgeline_call_memory_bytes", "Memory charged to the calls being served")

STAGE_SECONDS = Histogram("ridgeline_stage_seconds", "Time a stage", ["stage"], buckets=_SECONDS)
QUEUE_DEPTH = Gauge("ridgeline_queue_depth", "Jobs running on a thread or waiting for one")

DECISIONS = Counter("ridgeline_decisions", "Searches by decision", ["decision"])
PENETRATION = Histogram(
    "ridgeline_penetration",
    "Share of the gallery that a search covered",
    buckets=(0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1),
)
BINS_EXPLORED = Histogram(
    "ridgeline_bins_explored",
    "Bins that a search covered",
    buckets=(1, 2, 3, 4, 5, 10, 100, 1000, 10_000),
)
FAILOVERS = Counter("ridgeline_failovers", "Times that a search left a replica for another")
AUDIT_WAITING = Gauge("ridgeline_audit_waiting", "Audit entries that the database has not taken")
DAMAGED = Gauge("ridgeline_damaged_subjects", "Subjects known to be damaged", ["gallery"])

PRINTS = Gauge("ridgeline_prints", "Prints in this shard, by class", ["gallery", "pattern"])
SET_ASIDE = Gauge("ridgeline_set_aside", "Subjects that this shard could not read", ["gallery"])
FOLLOWER_LAG = Gauge("ridgeline_follower_lag", "Revisions still to be applied", ["gallery"])
