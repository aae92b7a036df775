# Targets: pipeline, pipeline-cuda, kserve, torchserve and monitor. docs/kubernetes.md has the commands.
# A base needs Python 3.11 or newer with venv, and apt for the git and Java packages.
ARG BASE_IMAGE=python:3.11-slim-bookworm
# torch's CUDA wheels bring their own libraries, so an ordinary base does for a GPU too.
ARG CUDA_BASE_IMAGE=${BASE_IMAGE}

FROM ${BASE_IMAGE} AS wheel
ARG PIP_INDEX_URL
ARG PIP_FIND_LINKS
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/venv/bin:$PATH
# KServe needs a psutil that has no wheel for arm64, so that is compiled too.
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev python3-dev \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY . .
RUN --mount=type=secret,id=ca python3 -m venv /opt/venv \
    && scripts/image_pip.sh wheel --no-deps --wheel-dir /wheel .

FROM wheel AS kserve-packages
RUN --mount=type=secret,id=ca scripts/image_pip.sh extras serve

FROM wheel AS monitor-packages
RUN --mount=type=secret,id=ca scripts/image_pip.sh extras monitor

FROM wheel AS cpu-torch
ARG TORCH_INDEX_URL=https://download.pytorch.org/whl/cpu
RUN --mount=type=secret,id=ca scripts/image_pip.sh torch

FROM cpu-torch AS torchserve-packages
RUN --mount=type=secret,id=ca scripts/image_pip.sh extras torchserve

FROM cpu-torch AS pipeline-packages
RUN --mount=type=secret,id=ca scripts/image_pip.sh extras pipelines,monitor,pretrained,mlflow,s3

# The environment is made on the base that will run it, whose Python may be another.
FROM ${CUDA_BASE_IMAGE} AS cuda-packages
ARG PIP_INDEX_URL
ARG PIP_FIND_LINKS
ARG TORCH_INDEX_URL
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/venv/bin:$PATH
WORKDIR /src
COPY . .
COPY --from=wheel /wheel /wheel
RUN --mount=type=secret,id=ca python3 -m venv /opt/venv && scripts/image_pip.sh torch \
    && scripts/image_pip.sh extras pipelines,pretrained,s3

FROM ${BASE_IMAGE} AS runtime
ARG CODE_REVISION
# Only /tmp is written to, so the root file system may be read-only.
ENV PATH=/opt/venv/bin:$PATH HOME=/tmp DVC_SITE_CACHE_DIR=/tmp/dvc \
    DO_NOT_TRACK=1 DVC_NO_ANALYTICS=1 HF_HUB_DISABLE_TELEMETRY=1 PYTHONUNBUFFERED=1 \
    TEXTCNN_CODE_REVISION=${CODE_REVISION}
RUN useradd --uid 10001 --home-dir /tmp textcnn
WORKDIR /tmp
ENTRYPOINT ["textcnn"]

FROM runtime AS monitor
COPY --from=monitor-packages /opt/venv /opt/venv
USER 10001

FROM runtime AS torchserve
RUN apt-get update && apt-get install -y --no-install-recommends default-jre-headless \
    && rm -rf /var/lib/apt/lists/*
COPY --from=torchserve-packages /opt/venv /opt/venv
USER 10001
CMD ["serve", "/mnt/models", "--host=0.0.0.0", "--runtime=torchserve"]

FROM runtime AS pipeline
RUN apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/*
COPY --from=pipeline-packages /opt/venv /opt/venv
USER 10001

FROM ${CUDA_BASE_IMAGE} AS pipeline-cuda
ARG CODE_REVISION
# GKE mounts the node's driver under /usr/local/nvidia, and leaves it to the image to look there.
ENV PATH=/opt/venv/bin:/usr/local/nvidia/bin:$PATH LD_LIBRARY_PATH=/usr/local/nvidia/lib64:/usr/local/nvidia/lib \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility HOME=/tmp HF_HUB_DISABLE_TELEMETRY=1 \
    PYTHONUNBUFFERED=1 TEXTCNN_CODE_REVISION=${CODE_REVISION}
RUN useradd --uid 10001 --home-dir /tmp textcnn
COPY --from=cuda-packages /opt/venv /opt/venv
WORKDIR /tmp
USER 10001
ENTRYPOINT ["textcnn"]

FROM runtime AS kserve
COPY --from=kserve-packages /opt/venv /opt/venv
USER 10001
CMD ["serve", "/mnt/models", "--host=0.0.0.0", "--grpc-port=8081"]
