#!/usr/bin/env bash
# Writes the man page, the completions and the libraries' licences into the given folder.
set -euo pipefail
out=$1
mkdir -p "$out"

go run ./cmd/whisper manual | gzip -9n >"$out/whisper.1.gz"
for shell in bash zsh fish; do
	go run ./cmd/whisper completion "$shell" >"$out/whisper.$shell"
done

for system in linux darwin windows; do
	GOOS=$system go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/whisper
done | sort -u | cat <(echo "Go $(go env GOROOT)") - | while read -r module dir; do
	printf '==== %s\n\n' "$module"
	find -L "$dir" -maxdepth 1 -type f \( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
	echo
done >"$out/THIRD-PARTY-LICENSES.txt"
