# From the project's folder:
#   docker build -f docker/Dockerfile --target cpu -t caltrop:cpu .
#   docker build -f docker/Dockerfile --target gpu -t caltrop:gpu .
# Both have one Python, as a Ray cluster must. CUDA comes in PyTorch's and vLLM's wheels, and the driver from the host.
FROM python:3.11-slim-bookworm AS base
# KubeRay probes a node with wget, and starts Ray from a login shell.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap libseccomp2 wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 caltrop \
    && install -d -o caltrop -g caltrop /data /home/caltrop/.cache /home/caltrop/.prefect \
    && echo '{}' > /home/caltrop/ray_bootstrap_config.yaml \
    && echo "export PATH=/opt/caltrop/bin:\$PATH" > /etc/profile.d/caltrop.sh
# That file keeps Ray from asking the cloud's metadata service, and these keep the libraries from reporting usage.
ENV PATH=/opt/caltrop/bin:$PATH \
    CALTROP_STORE=/data/.caltrop \
    DO_NOT_TRACK=1 \
    RAY_USAGE_STATS_ENABLED=0 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    HF_HUB_DISABLE_PROGRESS_BARS=1

FROM base AS cpu
WORKDIR /source
COPY . .
# To leave out CUDA's wheels, give the address of PyTorch's CPU index.
ARG PIP_EXTRA_INDEX_URL
RUN docker/install.sh /opt cpu
ENV MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=1073741824
USER 1000
WORKDIR /data
CMD ["caltrop", "--help"]

FROM base AS gpu
# Triton compiles vLLM's kernels when they are first used.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends g++ && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY . .
RUN docker/install.sh /opt gpu
ENV CALTROP_VLLM_PYTHON=/opt/vllm/bin/python NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000
WORKDIR /data
CMD ["caltrop", "--help"]
