# From the repository's root:
#   docker build -f deploy/Dockerfile -t nodbot .
#   docker build -f deploy/Dockerfile -t nodbot:node --target node .

FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags="-s -w -X main.release=$VERSION" -o /out/nodbot ./cmd/nodbot
RUN install -d -m 1777 /base/tmp && install -d /state/var/lib/nodbot

# For stdio servers that npx starts. tini reaps the processes that they leave behind.
FROM node:22-bookworm-slim AS node
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates tini && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 65532 nodbot && useradd --uid 65532 --gid 65532 --no-log-init --home-dir /var/lib/nodbot nodbot \
    && install -d -m 0700 -o 65532 -g 65532 /var/lib/nodbot
COPY --from=build /out/nodbot /usr/bin/nodbot
ENV HOME=/var/lib/nodbot NODBOT_DATA_DIR=/var/lib/nodbot/data NODBOT_HTTP_ADDR=:8080
USER 65532:65532
WORKDIR /etc/nodbot
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=15s CMD ["/usr/bin/nodbot", "health"]
ENTRYPOINT ["/usr/bin/tini", "--", "/usr/bin/nodbot"]
CMD ["serve", "--config", "/etc/nodbot/nodbot.yaml"]

# The default: the binary and the authorities' certificates. With no /bin/sh a stdio server
# has no watchdog, and needs none: when nodbot dies, the container's other processes do too.
FROM scratch AS minimal
COPY --from=build /base/ /
COPY --from=build --chown=65532:65532 /state/ /
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/nodbot /usr/bin/nodbot
ENV HOME=/var/lib/nodbot NODBOT_DATA_DIR=/var/lib/nodbot/data NODBOT_HTTP_ADDR=:8080
USER 65532:65532
WORKDIR /etc/nodbot
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=15s CMD ["/usr/bin/nodbot", "health"]
ENTRYPOINT ["/usr/bin/nodbot"]
CMD ["serve", "--config", "/etc/nodbot/nodbot.yaml"]
