# Prefect's server and a worker, and a Ray head with workers. See docs/cluster.md.
name: caltrop

x-node: &node
  image: caltrop:cpu
  build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
  init: true
  restart: unless-stopped
  shm_size: 4gb
  cap_drop: [ALL]
  # HF_TOKEN and API keys.
  env_file: [{path: keys.env, required: false}]
  environment:
    PREFECT_API_URL: http://prefect:4200/api
    PREFECT_API_AUTH_STRING: ${PREFECT_PASSWORD:?Set it to NAME:PASSWORD}
    RAY_AUTH_MODE: token
    RAY_AUTH_TOKEN: ${RAY_TOKEN:?Set it to a long random text}
    CALTROP_RAY_ADDRESS: ray://ray-head:10001
  volumes:
    - ${CALTROP_DATA:?Set it to the folder of your studies, which user 1000 must be able to write}:/data
    - models:/home/caltrop/.cache

services:
  prefect:
    <<: *node
    command: prefect server start --host 0.0.0.0
    env_file: []
    environment:
      PREFECT_SERVER_API_AUTH_STRING: ${PREFECT_PASSWORD:?Set it to NAME:PASSWORD}
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/caltrop/.prefect/ui
    volumes: [prefect:/home/caltrop/.prefect]
    ports: ["127.0.0.1:4200:4200"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:4200/api/health"]
      interval: 5s
      retries: 30

  worker:
    <<: *node
    command:
      - sh
      - -c
      - >-
        prefect work-pool create caltrop --type process --overwrite
        && prefect --no-prompt deploy --prefect-file /source/deployments/prefect.yaml --all
        && exec prefect worker start --pool caltrop
    depends_on:
      prefect: {condition: service_healthy}
      ray-head: {condition: service_started}

  ray-head:
    <<: *node
    command: ray start --head --num-cpus 0 --include-dashboard false --disable-usage-stats --block

  ray-worker:
    <<: *node
    command: ray start --address ray-head:6379 --block
    depends_on: [ray-head]

  ray-gpu-worker:
    <<: *node
    profiles: [gpu]
    image: caltrop:gpu
    build: {context: .., dockerfile: docker/Dockerfile, target: gpu}
    command: ray start --address ray-head:6379 --block
    depends_on: [ray-head]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

volumes:
  prefect:
  models:
