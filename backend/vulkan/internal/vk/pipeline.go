package vk

import (
	"encoding/binary"
	"unsafe"
)

// Pipeline is a kernel, compiled for the device.
type Pipeline struct {
	// Name is what a profile calls it.
	Name   string
	handle uintptr
}

// NewPipeline compiles SPIR-V. Constant i specializes the id i. If lanes is not 0, all subgroups have that size.
func (d *Device) NewPipeline(name string, spirv []byte, constants []uint32, lanes int) (*Pipeline, error) {
	code := make([]uint32, len(spirv)/4)
	if _, err := binary.Decode(spirv, binary.LittleEndian, code); err != nil {
		return nil, err
	}
	module, err := d.create("ShaderModule", unsafe.Pointer(&shaderModuleInfo{header: header{sType: typeShaderModule}, codeSize: uintptr(len(spirv)), pCode: &code[0]}))
	if err != nil {
		return nil, err
	}
	entries := make([]specializationEntry, len(constants))
	for i := range entries {
		entries[i] = specializationEntry{constantID: uint32(i), offset: uint32(4 * i), size: 4}
	}
	info := pipelineInfo{header: header{sType: typeComputePipeline}, layout: d.layout, stage: stageInfo{
		header: header{sType: typeShaderStage}, stage: shaderCompute, module: module, pName: cString("main"),
		pSpecializationInfo: &specializationInfo{uint32(len(entries)), &entries[0], uintptr(4 * len(entries)), &constants[0]},
	}}
	if lanes != 0 {
		info.stage.flags, info.stage.pNext = fullSubgroups, unsafe.Pointer(&subgroupSizeInfo{header{sType: typeRequiredSubgroupSize}, uint32(lanes)})
	}
	p := &Pipeline{Name: name}
	if err := d.call("vkCreateComputePipelines", d.handle, d.cache, 1, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&p.handle))); err != nil {
		return nil, err
	}
	d.objects = append(d.objects, object{"Pipeline", p.handle})
	return p, nil
}

// Cache returns what the driver has compiled, for a later Open.
func (d *Device) Cache() ([]byte, error) {
	var size uintptr
	if err := d.call("vkGetPipelineCacheData", d.handle, d.cache, uintptr(unsafe.Pointer(&size)), 0); err != nil || size == 0 {
		return nil, err
	}
	data := make([]byte, size)
	err := d.call("vkGetPipelineCacheData", d.handle, d.cache, uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&data[0])))
	return data[:size], err
}
