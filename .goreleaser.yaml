version: 2
project_name: whisper

before:
  hooks:
    - packaging/generate.sh build/package

builds:
  - main: ./cmd/whisper
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - wrap_in_directory: true
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - CHANGELOG.md
      - LICENSE
      - docs/*
      - samples/*
      - src: build/package/*
        strip_parent: true
      - src: packaging/{{ .Os }}/*
        strip_parent: true

nfpms:
  - formats: [deb]
    maintainer: The whisper authors
    license: MIT
    section: sound
    priority: optional
    description: |-
      speech to text and subtitles with Whisper models
      Runs OpenAI's Whisper models on a GPU or on the CPU, as a command,
      a desktop app and an API server.
    dependencies: [libc6, ca-certificates]
    recommends: [ffmpeg]
    contents:
      - { src: packaging/linux/whisper.desktop, dst: /usr/share/applications/whisper.desktop }
      - { src: packaging/linux/whisper.service, dst: /usr/lib/systemd/system/whisper.service }
      - { src: cmd/whisper/internal/app/page/icon.svg, dst: /usr/share/icons/hicolor/scalable/apps/whisper.svg }
      - { src: build/package/whisper.1.gz, dst: /usr/share/man/man1/whisper.1.gz }
      - { src: build/package/whisper.bash, dst: /usr/share/bash-completion/completions/whisper }
      - { src: build/package/whisper.zsh, dst: /usr/share/zsh/vendor-completions/_whisper }
      - { src: build/package/whisper.fish, dst: /usr/share/fish/vendor_completions.d/whisper.fish }
      - { src: LICENSE, dst: /usr/share/doc/whisper/copyright }
      - { src: build/package/THIRD-PARTY-LICENSES.txt, dst: /usr/share/doc/whisper/THIRD-PARTY-LICENSES.txt }
      - { src: README.md, dst: /usr/share/doc/whisper/README.md }
      - { src: CHANGELOG.md, dst: /usr/share/doc/whisper/CHANGELOG.md }
      - { src: docs/, dst: /usr/share/doc/whisper/docs }
      - { src: samples/, dst: /usr/share/doc/whisper/samples }

changelog:
  sort: asc
