# Debian's PostgreSQL in place of the official image, where no registry can be reached.
# It takes the variables that docker-compose.yml sets, and no others.
FROM python:3.11-slim-bookworm
RUN apt-get update && apt-get install -y --no-install-recommends postgresql-15 \
    && install -d -o postgres -m 700 /var/lib/postgresql/data
ENV PATH=/usr/lib/postgresql/15/bin:$PATH PGDATA=/var/lib/postgresql/data
USER postgres
STOPSIGNAL SIGINT
CMD set -e; \
    if [ ! -s "$PGDATA/PG_VERSION" ]; then \
        initdb -E UTF8 -A scram-sha-256 -U "$POSTGRES_USER" --pwfile "$POSTGRES_PASSWORD_FILE"; \
        echo "host all all all scram-sha-256" >> "$PGDATA/pg_hba.conf"; \
        echo "CREATE DATABASE $POSTGRES_USER" | postgres --single postgres; \
    fi; \
    exec postgres -h '*' -k ''
