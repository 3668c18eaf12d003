#!/usr/bin/env bash
# Checks, outside the checkout, that each way of installing gives a program that transcribes:
# the .deb in dist/, go install, and an import of the library. The last two take the HEAD commit.
set -euo pipefail
repository=$(git rev-parse --show-toplevel)
module=$(go list -m)
commit=$(git rev-parse HEAD)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

dpkg-deb --extract "$repository"/dist/whisper_*_"$(dpkg --print-architecture)".deb deb
sample=deb/usr/share/doc/whisper/samples/hello

words() { tr -cs '[:alnum:]' '\n' | tr '[:upper:]' '[:lower:]'; }

# transcribes NAME COMMAND... compares the command's words for the sample with the true ones.
transcribes() {
	"${@:2}" "$sample.wav" | words >heard
	words <"$sample.txt" | diff - heard
	echo "ok   $1"
}

transcribes .deb deb/usr/bin/whisper transcribe --quiet --model tiny

export GOPRIVATE=$module GIT_CONFIG_COUNT=1
export GIT_CONFIG_KEY_0=url.file://$repository.insteadOf GIT_CONFIG_VALUE_0=https://$module
GOBIN=$scratch go install "$module/cmd/whisper@$commit"
transcribes "go install" ./whisper transcribe --quiet --model tiny

mkdir program
cp "$repository/examples/transcribe/main.go" program
(cd program && go mod init program && go get "$module@$commit" && go build) 2>log || { cat log; exit 1; }
transcribes library program/program tiny
