FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /image/duckfly-mcp ./cmd/duckfly-mcp && \
    sh deploy/notices.sh /image/NOTICES.txt && \
    cp LICENSE /image/ && \
    mkdir -m 1777 /image/tmp /image/state

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /image/ /
USER 65532:65532
# Listening beyond loopback needs an explicit --auth.
ENV DUCKFLY_HOST=0.0.0.0 XDG_STATE_HOME=/state
EXPOSE 9090 8787
ENTRYPOINT ["/duckfly-mcp"]
