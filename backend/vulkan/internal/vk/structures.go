package vk

import "unsafe"

// The structures that calls take, mirrored as those of properties.go are. A handle is a uintptr.

// VkApplicationInfo
type applicationInfo struct {
	header
	pApplicationName *byte
	_                uint32
	_                *byte
	_, apiVersion    uint32
}

// VkInstanceCreateInfo
type instanceInfo struct {
	header
	_                uint32
	pApplicationInfo *applicationInfo
	_                [4]uintptr
}

// VkDeviceQueueCreateInfo
type queueInfo struct {
	header
	_, queueFamilyIndex, queueCount uint32
	pQueuePriorities                *float32
}

// VkDeviceCreateInfo
type deviceInfo struct {
	header
	_, queueCreateInfoCount uint32
	pQueueCreateInfos       *queueInfo
	_                       [2]uintptr
	enabledExtensionCount   uint32
	ppEnabledExtensionNames **byte
	_                       uintptr
}

// VkBufferCreateInfo
type bufferInfo struct {
	header
	_           uint32
	size        uint64
	usage, _, _ uint32
	_           uintptr
}

// VkMemoryRequirements
type memoryRequirements struct {
	size, _        uint64
	memoryTypeBits uint32
}

// VkMemoryAllocateInfo
type allocateInfo struct {
	header
	allocationSize  uint64
	memoryTypeIndex uint32
}

// VkDescriptorSetLayoutBinding
type layoutBinding struct {
	binding, descriptorType, descriptorCount, stageFlags uint32
	_                                                    uintptr
}

// VkDescriptorSetLayoutCreateInfo
type setLayoutInfo struct {
	header
	flags, bindingCount uint32
	pBindings           *layoutBinding
}

// VkPushConstantRange
type pushRange struct{ stageFlags, _, size uint32 }

// VkPipelineLayoutCreateInfo
type pipelineLayoutInfo struct {
	header
	_, setLayoutCount      uint32
	pSetLayouts            *uintptr
	pushConstantRangeCount uint32
	pPushConstantRanges    *pushRange
}

// VkPipelineCacheCreateInfo
type pipelineCacheInfo struct {
	header
	_               uint32
	initialDataSize uintptr
	pInitialData    *byte
}

// VkShaderModuleCreateInfo
type shaderModuleInfo struct {
	header
	_        uint32
	codeSize uintptr
	pCode    *uint32
}

// VkSpecializationMapEntry
type specializationEntry struct {
	constantID, offset uint32
	size               uintptr
}

// VkSpecializationInfo
type specializationInfo struct {
	mapEntryCount uint32
	pMapEntries   *specializationEntry
	dataSize      uintptr
	pData         *uint32
}

// VkPipelineShaderStageRequiredSubgroupSizeCreateInfo
type subgroupSizeInfo struct {
	header
	requiredSubgroupSize uint32
}

// VkPipelineShaderStageCreateInfo
type stageInfo struct {
	header
	flags, stage        uint32
	module              uintptr
	pName               *byte
	pSpecializationInfo *specializationInfo
}

// VkComputePipelineCreateInfo
type pipelineInfo struct {
	header
	_         uint32
	stage     stageInfo
	layout, _ uintptr
	_         int32
}

// VkCommandPoolCreateInfo
type commandPoolInfo struct {
	header
	_, queueFamilyIndex uint32
}

// VkCommandBufferAllocateInfo
type commandBufferInfo struct {
	header
	commandPool           uintptr
	_, commandBufferCount uint32
}

// VkCommandBufferBeginInfo
type beginInfo struct {
	header
	flags uint32
	_     uintptr
}

// VkFenceCreateInfo
type fenceInfo struct {
	header
	_ uint32
}

// VkQueryPoolCreateInfo
type queryPoolInfo struct {
	header
	_, queryType, queryCount, _ uint32
}

// VkMemoryBarrier
type memoryBarrier struct {
	header
	srcAccessMask, dstAccessMask uint32
}

// VkDescriptorBufferInfo
type descriptor struct {
	buffer        uintptr
	offset, Range uint64
}

// VkWriteDescriptorSet
type descriptorWrite struct {
	header
	_                                              uintptr
	dstBinding, _, descriptorCount, descriptorType uint32
	_                                              uintptr
	pBufferInfo                                    *descriptor
	_                                              uintptr
}

// VkBufferCopy
type bufferCopy struct{ srcOffset, dstOffset, size uint64 }

// VkSubmitInfo
type submitInfo struct {
	header
	_                  [3]uintptr
	commandBufferCount uint32
	pCommandBuffers    *uintptr
	_                  [2]uintptr
}

func chain[T any](sType uint32, next *T) header { return header{sType, unsafe.Pointer(next)} }
