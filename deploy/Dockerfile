# From the project's root: docker build --file deploy/Dockerfile --tag bloomtally:0.1.0 .

# Kernels fit only the CPU that they were compiled for, and the builder's is seldom the node's. So each
# architecture names one that every node can stand in for. x86-64-v3 is AVX2, and every Arm has NEON.
FROM python:3.14-slim AS amd64
ARG CPU=x86-64-v3
ENV NUMBA_CPU_NAME=$CPU

FROM python:3.14-slim AS arm64
ARG CPU=generic
ENV NUMBA_CPU_NAME=$CPU

FROM $TARGETARCH
ENV NUMBA_CPU_FEATURES=""
# For any kernel that the build did not compile, such as a plugin's.
ENV NUMBA_CACHE_DIR=/tmp/kernels
ENV PATH=/opt/bloomtally/bin:$PATH

COPY . /usr/src/bloomtally
WORKDIR /usr/src/bloomtally
RUN python -m venv /opt/bloomtally
RUN pip install --no-cache-dir --constraint constraints.txt ".[avro,solver]"
RUN python -m bloomtally.warm

# The root file system can be read-only: a worker writes only here and to /tmp.
WORKDIR /var/lib/bloomtally
RUN chown 10001:10001 .
USER 10001:10001
EXPOSE 9464
ENTRYPOINT ["bloomtally"]
