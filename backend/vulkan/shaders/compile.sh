#!/bin/sh
# Compiles each shader to spirv/. Another version of glslang would write other bytes.
set -eu
version=16.6.0
if ! glslang --version | grep -q "^Glslang Version: .*:$version\$"; then
	echo "the shaders need glslang $version, which conda-forge has" >&2
	exit 1
fi
rm -f spirv/*.spv
for source in *.comp; do
	glslang --quiet --target-env vulkan1.2 -g0 '-P#extension GL_GOOGLE_include_directive : require' -o "spirv/${source%.comp}.spv" "$source"
	spirv-val --target-env vulkan1.2 "spirv/${source%.comp}.spv" # glslang makes invalid code of some constant expressions
done
