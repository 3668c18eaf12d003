#!/usr/bin/env bash
# Tests the CPU kernels of other processors under qemu-user, and transcribes a sample on arm64.
set -euo pipefail
cd "$(dirname "$0")/.."
export CGO_ENABLED=0

# Arguments: the architecture, the emulator, and the level that must be chosen there, and more packages.
test_kernels() {
	GOARCH=$1 WHISPER_TEST_LEVEL=$3 go test -exec "$2" ./backend/cpu/vector "${@:4}"
}

test_kernels arm64 "qemu-aarch64 -cpu max" neon-i8mm
test_kernels arm64 "qemu-aarch64 -cpu cortex-a76" neon-dot
# Audio has one set of kernels for all of arm64. Its portable ones need no emulator, but for the choice of them.
test_kernels arm64 "qemu-aarch64 -cpu cortex-a53" neon ./audio/internal/... ./quant
test_kernels amd64 "qemu-x86_64 -cpu Nehalem" go ./audio/internal/vector ./quant

words() { tr -cs '[:alpha:]' '\n' | tr '[:upper:]' '[:lower:]'; }

# Without CUDA the binary is static, so qemu needs no arm64 C library.
GOARCH=arm64 go run -tags nocuda -exec "qemu-aarch64 -cpu cortex-a76" ./cmd/whisper \
	transcribe --device cpu --model tiny --language en samples/hello.wav |
	words | diff <(words <samples/hello.txt) -
