# `make up` builds the image, makes the secrets and starts this. See docs/deployment.md.
name: ridgeline

x-hardened: &hardened
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-service: &service
  <<: *hardened
  image: ${RIDGELINE_IMAGE:-ridgeline:local}
  networks: [cluster]
  tmpfs: [/tmp]
  stop_grace_period: 90s
  healthcheck:
    test: no_proxy=* python -Sc "from urllib.request import urlopen; urlopen('http://127.0.0.1:9090/ready')"
    interval: 5s
    start_period: 10m

x-monitor: &monitor
  RIDGELINE_MONITOR: 0.0.0.0:9090
  RIDGELINE_ALLOW_UNAUTHENTICATED_MONITOR: "true"

x-environment: &environment
  <<: *monitor
  RIDGELINE_LISTEN: 0.0.0.0:50051
  RIDGELINE_CLUSTER_TLS: /run/ridgeline/cluster

x-store: &store
  RIDGELINE_DATABASE: postgresql://ridgeline@postgres/ridgeline
  RIDGELINE_DATABASE_PASSWORD_FILE: /run/ridgeline/database/password
  RIDGELINE_ENCRYPTION_KEYS: /run/ridgeline/encryption/keys
  RIDGELINE_SHARD_COUNT: "2"

x-mounts:
  - &database ${RIDGELINE_SECRETS:-./secrets}/database:/run/ridgeline/database:ro,z
  - &encryption ${RIDGELINE_SECRETS:-./secrets}/encryption:/run/ridgeline/encryption:ro,z
  - &public ${RIDGELINE_SECRETS:-./secrets}/public:/run/ridgeline/public:ro,z

x-shard: &shard
  <<: *service
  environment:
    <<: [*environment, *store]
    RIDGELINE_SNAPSHOTS: /var/lib/ridgeline
  volumes:
    - ${RIDGELINE_SECRETS:-./secrets}/shard:/run/ridgeline/cluster:ro,z
    - snapshots:/var/lib/ridgeline
    - *database
    - *encryption
  depends_on: &after-postgres
    postgres: {condition: service_healthy}

services:
  gateway:
    <<: *service
    command: [serve, gateway]
    mem_limit: 2g
    environment:
      <<: *monitor
      RIDGELINE_HTTP: 0.0.0.0:8080
      RIDGELINE_TLS: /run/ridgeline/public
      RIDGELINE_COORDINATOR: coordinator:50051
      RIDGELINE_COORDINATOR_CA: /run/ridgeline/public/ca.crt
      RIDGELINE_COORDINATOR_NAME: ${RIDGELINE_COORDINATOR_NAME:-localhost}
    volumes: [*public]
    networks: [published, cluster]
    ports: ["127.0.0.1:${RIDGELINE_HTTP_PORT:-8080}:8080"]
    depends_on: [coordinator]

  coordinator:
    <<: *service
    command: [serve, coordinator]
    mem_limit: 4g
    environment:
      <<: [*environment, *store]
      RIDGELINE_TLS: /run/ridgeline/public
      RIDGELINE_CLASSIFIER: classifier:50051
      RIDGELINE_SHARD_ADDRESSES: shard-{}:50051
    volumes:
      - ${RIDGELINE_SECRETS:-./secrets}/coordinator:/run/ridgeline/cluster:ro,z
      - *public
      - *database
      - *encryption
    networks: [published, cluster]
    ports: ["127.0.0.1:${RIDGELINE_PORT:-50051}:50051"]
    depends_on: *after-postgres

  classifier:
    <<: *service
    command: [serve, classifier]
    mem_limit: ${CLASSIFIER_MEMORY:-4g} # it grows with the cores; see docs/overload.md
    environment:
      <<: *environment
      RIDGELINE_CORES: ${CLASSIFIER_CORES:-4}
    volumes:
      - ${RIDGELINE_SECRETS:-./secrets}/classifier:/run/ridgeline/cluster:ro,z

  shard-0:
    <<: *shard
    command: [serve, shard, --shard, "0"]

  shard-1:
    <<: *shard
    command: [serve, shard, --shard, "1"]

  postgres:
    <<: *hardened
    image: ${POSTGRES_IMAGE:-postgres:15-bookworm}
    user: postgres
    environment:
      POSTGRES_USER: ridgeline
      POSTGRES_PASSWORD_FILE: /run/ridgeline/database/password
    volumes: ["postgres:/var/lib/postgresql/data", *database]
    tmpfs: [/tmp, "/run/postgresql:mode=1777"]
    networks: [cluster]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=ridgeline]
      interval: 2s
      start_period: 1m

  # It has no log-in, so it is not published: query it through Grafana.
  prometheus:
    <<: *hardened
    profiles: [monitoring]
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    volumes:
      - ./docker/prometheus.yml:/etc/prometheus/prometheus.yml:ro,z
      - ./docker/alerts.yml:/etc/prometheus/alerts.yml:ro,z
      - prometheus:/prometheus
    networks: [cluster]

  grafana:
    <<: *hardened
    profiles: [monitoring]
    image: ${GRAFANA_IMAGE:-grafana/grafana:12.1.0}
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/ridgeline/grafana/password
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ${RIDGELINE_SECRETS:-./secrets}/grafana:/run/ridgeline/grafana:ro,z
      - ./docker/grafana:/etc/grafana/provisioning:ro,z
      - grafana:/var/lib/grafana
    tmpfs: [/tmp]
    networks: [published, cluster]
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]

networks:
  published:
  cluster: {internal: true}

volumes: {postgres: {}, snapshots: {}, prometheus: {}, grafana: {}}
