# Python, TensorFlow and tensorflow-io with every connector. See docs/install.md.
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE} AS runtime
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates python3 \
 && rm -rf /var/lib/apt/lists/*

FROM runtime AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++ python3-venv
# "stable", "nightly", or a release such as 2.19 or 2.19.1.
ARG TENSORFLOW_VERSION=stable
COPY . /src
# The optional secret is a bundle of authorities to trust, for a proxy or mirror that needs one.
RUN --mount=type=secret,id=ca \
    if [ -f /run/secrets/ca ]; then export PIP_CERT=/run/secrets/ca SSL_CERT_FILE=/run/secrets/ca; fi \
 && if [ "$(uname -m)" = x86_64 ]; then name=tensorflow-cpu; else name=tensorflow; fi \
 && case "$TENSORFLOW_VERSION" in \
      stable) set -- "$name" ;; \
      nightly) set -- --prerelease=if-necessary-or-explicit tf-nightly "keras-nightly>=0.dev0" ;; \
      2.1[67]*) set -- "$name==$TENSORFLOW_VERSION.*" "pyarrow<21" ;; \
      *) set -- "$name==$TENSORFLOW_VERSION.*" ;; \
    esac \
 && python3 -m venv /opt/uv \
 && /opt/uv/bin/pip install --no-cache-dir uv \
 && /opt/uv/bin/uv venv --python /usr/bin/python3 --seed --no-cache /opt/venv \
 && /opt/uv/bin/uv pip install --no-cache --compile-bytecode --python /opt/venv "$@" fsspec "/src[all]"

FROM runtime
COPY --from=build /opt/venv /opt/venv
COPY examples /opt/examples
RUN useradd --create-home --uid 1000 tfio
USER 1000
WORKDIR /home/tfio
ENV PATH=/opt/venv/bin:$PATH HOME=/home/tfio
CMD ["python"]
