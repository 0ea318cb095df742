# Any image with Rust and a C compiler can build it. The default links musl, for whichever
# platform is being built.
ARG BUILDER=rust:1.95-alpine

FROM ${BUILDER} AS build
# Shown in kubelog_build_info.
ARG KUBELOG_REVISION
WORKDIR /src
COPY . .
ENV RUSTFLAGS="-C target-feature=+crt-static"
# Naming the target keeps that flag from procedural macros, which cannot be static.
RUN cargo install --locked --path . --root /out --target host-tuple

FROM scratch
LABEL org.opencontainers.image.title="kubelog-exporter" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /out/bin/kubelog-exporter /kubelog-exporter
ENV KUBELOG_WEB_LISTEN_ADDRESS=:10291 \
    KUBELOG_PATH_STATE=/var/lib/kubelog-exporter
# Group 0 may read the container runtime's log files.
USER 65534:0
EXPOSE 10291
ENTRYPOINT ["/kubelog-exporter"]
