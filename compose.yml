# Keystone with a FalkorDB server. It reads .env and keystone.toml; see docs/operations.md.
services:
  keystone:
    build: .
    restart: unless-stopped
    stop_grace_period: 60s # for the replies in flight
    env_file: .env
    environment:
      FALKORDB_URL: falkor://:${FALKORDB_PASSWORD:?put FALKORDB_PASSWORD in .env}@falkordb:6379
      KEYSTONE_HOME: /data
      KEYSTONE_CONFIG: /etc/keystone.toml
    volumes:
      - keystone:/data
      - type: bind
        source: ./keystone.toml
        target: /etc/keystone.toml
        read_only: true
    depends_on:
      falkordb:
        condition: service_healthy

  falkordb:
    image: falkordb/falkordb-server:v4.16.3 # the version of the embedded server
    restart: unless-stopped
    environment:
      REDIS_ARGS: --requirepass ${FALKORDB_PASSWORD} --appendonly yes --appendfsync always
      # In place of the image's own, which cut results off at 10,000 rows and the queue at 25.
      FALKORDB_ARGS: EFFECTS_THRESHOLD 0 TIMEOUT_MAX 3600000 RESULTSET_SIZE -1
      REDISCLI_AUTH: ${FALKORDB_PASSWORD}
    volumes:
      - falkordb:/var/lib/falkordb/data
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 2s
      retries: 60

volumes:
  keystone:
  falkordb:
