# The API server: see docs/install.md.
FROM golang:1.26-trixie AS build
WORKDIR /source
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w" -o /out/whisper ./cmd/whisper \
    && CGO_ENABLED=0 packaging/generate.sh /out

# The binary loads the NVIDIA driver through glibc.
FROM debian:trixie-slim
# Debian withdraws a version when it publishes a fix, so none is pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates ffmpeg \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /models whisper \
    && install -d -o whisper -g whisper /models
COPY --from=build /out/whisper /usr/local/bin/
COPY --from=build /source/LICENSE /out/THIRD-PARTY-LICENSES.txt /usr/share/doc/whisper/
ENV HF_HOME=/models CUDA_CACHE_PATH=/models/cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001
VOLUME /models
EXPOSE 8000
ENTRYPOINT ["whisper"]
# On this address the server does not start without WHISPER_API_KEY.
CMD ["serve", "--listen", "0.0.0.0:8000"]
