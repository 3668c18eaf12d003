// Package shaders holds the Vulkan back end's kernels: their GLSL, and the SPIR-V that is made from it.
package shaders

import "embed"

//go:generate sh compile.sh

// Compiled has spirv/NAME.spv for each NAME.comp.
//
//go:embed spirv/*.spv
var Compiled embed.FS
