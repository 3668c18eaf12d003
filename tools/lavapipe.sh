#!/usr/bin/env bash
# Tests the Vulkan back end on Mesa's software driver, and fails if the validation layers say anything.
# It takes the packages that .ci/run names from the conda environment that has glslang.
set -euo pipefail
cd "$(dirname "$0")/.."
prefix=$(dirname "$(dirname "$(realpath "$(command -v glslang || echo /)")")")
if [[ ! -f $prefix/lib/libVkLayer_khronos_validation.so ]]; then
	echo "lavapipe and the validation layers are missing: .ci/run install lavapipe brings and uses them" >&2
	exit 1
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
CGO_ENABLED=0 go test -c -o "$work" ./backend/vulkan ./backend/vulkan/internal/vk
CGO_ENABLED=0 go build -o "$work" ./cmd/whisper

# The loader alone goes on the library path, since the C compiler runs under it too.
ln -s "$prefix"/lib/{libvulkan.so.1,libVkLayer_khronos_validation.so} "$work"
export LD_LIBRARY_PATH=$work WHISPER_HOME=$work WHISPER_TEST_VULKAN_HEADERS=$prefix/include
VK_DRIVER_FILES=$(echo "$prefix"/share/vulkan/icd.d/lvp_icd.*.json)
export VK_DRIVER_FILES VK_LAYER_PATH=$prefix/share/vulkan/explicit_layer.d VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
export VK_VALIDATION_VALIDATE_SYNC=1 VK_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC=1 VK_VALIDATION_REPORT_FLAGS=error,warn

# prints runs a command, whose output must have the words of the first argument and no others. The layers print there too.
prints() {
	words() { tr -cs '[:alpha:]' '\n' | tr '[:upper:]' '[:lower:]'; }
	local output
	if ! output=$("${@:2}") || [[ $(words <<<"$output") != "$(words <<<"$1")" ]]; then
		echo "${*:2} printed: $output" >&2
		return 1
	fi
}

"$work/whisper" devices | grep 'vulkan:0.*matrix, plain'
WHISPER_TEST_VULKAN_RACE=1 "$work/vk.test" -test.run RaceOnPurpose | grep -c 'WRITE.AFTER.WRITE' >/dev/null
(cd backend/vulkan/internal/vk && prints PASS "$work/vk.test")
prints PASS "$work/vulkan.test" &
suite=$!
prints "$(<samples/hello.txt)" "$work/whisper" transcribe --device vulkan --gpu-tier plain --model tiny --language en samples/hello.wav
wait "$suite"
