# The bundled games with their page. See docs/operations.md for how to run it.
FROM node:22-bookworm-slim AS node

FROM rust:1.95-bookworm AS build
COPY --from=node /usr/local/ /usr/local/
WORKDIR /src
COPY . .
RUN cargo xtask web && cargo build --release --locked --bin tickwire

FROM debian:bookworm-slim
# The certificates are for webhooks and for Valkey over TLS.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 tickwire && install -d -o tickwire /data
COPY --from=build /src/target/release/tickwire /usr/local/bin/
USER 10001
VOLUME /data
ENV TICKWIRE_LISTEN=0.0.0.0:4433 TICKWIRE_DATA=/data TICKWIRE_LOG_FORMAT=json
EXPOSE 4433/udp 4433/tcp 9433/tcp
ENTRYPOINT ["tickwire"]
CMD ["serve"]
