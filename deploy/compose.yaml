# A cluster on one machine. docs/kubernetes.md says how to start it and where its three secrets come from.
name: throng

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-throng: &throng
  <<: *confined
  image: ${THRONG_IMAGE:-throng:0.1.0}
  tmpfs: [/tmp]
  stop_grace_period: 30s

services:
  redis:
    <<: *confined
    image: ${REDIS_IMAGE:-redis:7.2}
    user: "999:999"
    entrypoint: [sh, /etc/throng/start.sh]
    environment:
      REDISCLI_AUTH: &redis-password ${THRONG_REDIS_PASSWORD:?set it to a long random string}
      MEMORY_LIMIT: &redis-memory ${REDIS_MEMORY_BYTES:-1073741824}
    mem_limit: *redis-memory
    volumes:
      - ./chart/redis:/etc/throng:ro
      - redis:/data
    networks: [store]
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 2s
      start_period: 5m

  coordinator:
    <<: *throng
    command:
      - coordinator
      - --listen=0.0.0.0:7420
      - --live=0.0.0.0:7421
      - --redis=redis://redis:6379
      - --artifacts=/var/lib/throng/artifacts
    environment:
      THRONG_TOKEN: &token ${THRONG_TOKEN:?set it to a long random string}
      THRONG_SECRETS_KEY: ${THRONG_SECRETS_KEY:?set it to a long random string}
      THRONG_REDIS_PASSWORD: *redis-password
    volumes:
      - artifacts:/var/lib/throng
    ports:
      - 127.0.0.1:7420:7420
      - 127.0.0.1:7421:7421
    networks: [default, store]
    depends_on:
      redis:
        condition: service_healthy

  worker: &worker
    <<: *throng
    command:
      - worker
      - --coordinator=http://coordinator:7420
    environment:
      THRONG_TOKEN: *token
    # A worker sizes itself from this.
    mem_limit: ${WORKER_MEMORY:-4g}
    extra_hosts:
      - host.docker.internal:host-gateway
    depends_on: [coordinator]

  # Started by --profile firefox.
  firefox-worker:
    <<: *worker
    profiles: [firefox]
    image: ${THRONG_FIREFOX_IMAGE:-throng-firefox:0.1.0}
    command:
      - worker
      - --coordinator=http://coordinator:7420
      - --browser=firefox

networks:
  # Workers run the app's scripts, and are not on this network.
  store:
    internal: true

volumes:
  redis:
  artifacts:
