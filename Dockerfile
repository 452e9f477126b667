# An image for CI jobs: zonegen, git, and the Helm and kustomize with which Argo CD itself renders.

ARG ARGOCD_IMAGE=quay.io/argoproj/argocd:v3.4.4
FROM ${ARGOCD_IMAGE} AS argocd

FROM rust:1.95.0-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /installed

FROM debian:bookworm-slim
# Debian keeps only the newest version of a package, so a pinned one would soon be gone.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git openssh-client \
    && rm -rf /var/lib/apt/lists/*
COPY --from=argocd /usr/local/bin/helm /usr/local/bin/kustomize /usr/local/bin/
COPY --from=build /installed/bin/zonegen /usr/local/bin/
RUN zonegen --version && helm version && kustomize version
# There is no entry point, since CI services start a shell in the image.
CMD ["zonegen", "--help"]
