FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
# For a context without .git: --build-arg COMMIT=<hash>
ARG COMMIT
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -trimpath \
    -ldflags="-s -w ${COMMIT:+-X main.sourceCommit=$COMMIT}" -o /out/reseek ./cmd/reseek
RUN go run ./cmd/reseek/packaging -notices -platforms linux/$TARGETARCH -o /out/licenses

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /usr/share/doc/ca-certificates/copyright /licenses/ca-certificates
COPY --from=build /out/ /
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
# --pid finds the config file on the command line of the container's main process.
HEALTHCHECK --interval=15s --timeout=10s --start-period=10s CMD ["/reseek", "health", "--pid", "1"]
ENTRYPOINT ["/reseek"]
CMD ["run"]
