package vk

import "unsafe"

// The structures that describe an adapter. Each mirrors the one of vulkan_core.h that its comment names, with
// the same names for the fields and blanks for those that are not used. A test holds them to that header.

// header starts every structure that can be chained.
type header struct {
	sType uint32
	pNext unsafe.Pointer
}

// VkPhysicalDeviceProperties2
type properties2 struct {
	header
	properties properties
}

// VkPhysicalDeviceProperties
type properties struct {
	apiVersion, driverVersion, vendorID, deviceID uint32
	deviceType                                    Kind
	deviceName                                    [256]byte
	pipelineCacheUUID                             [16]byte
	limits                                        limits
	_                                             [5]uint32
}

// VkPhysicalDeviceLimits
type limits struct {
	_                              [7]uint32
	maxStorageBufferRange          uint32
	_                              [46]uint32
	maxComputeSharedMemorySize     uint32
	_                              [3]uint32
	maxComputeWorkGroupInvocations uint32
	maxComputeWorkGroupSize        [3]uint32
	_                              [22]uint64
	timestampPeriod                float32
	_                              [19]uint32
}

// VkPhysicalDeviceDriverProperties
type driverProperties struct {
	header
	_                      uint32
	driverName, driverInfo [256]byte
	_                      uint32
}

// VkPhysicalDeviceMaintenance3Properties
type maintenanceProperties struct {
	header
	_                       uint32
	maxMemoryAllocationSize uint64
}

// VkPhysicalDeviceSubgroupSizeControlProperties
type subgroupProperties struct {
	header
	minSubgroupSize, _, maxComputeWorkgroupSubgroups, requiredSubgroupSizeStages uint32
}

// VkCooperativeMatrixPropertiesKHR
type matrixProperties struct {
	header
	MSize, NSize, KSize             uint32
	AType, BType, CType, ResultType uint32
	saturatingAccumulation, scope   uint32
}

// VkPhysicalDeviceFeatures2
type features2 struct {
	header
	_ [55]uint32
}

// VkPhysicalDevice16BitStorageFeatures
type storageFeatures struct {
	header
	storageBuffer16BitAccess, _, _, _ uint32
}

// VkPhysicalDeviceShaderFloat16Int8Features
type float16Features struct {
	header
	shaderFloat16, _ uint32
}

// VkPhysicalDeviceVulkanMemoryModelFeatures
type memoryModelFeatures struct {
	header
	vulkanMemoryModel, _, _ uint32
}

// VkPhysicalDeviceSubgroupSizeControlFeatures
type subgroupFeatures struct {
	header
	subgroupSizeControl, computeFullSubgroups uint32
}

// VkPhysicalDeviceCooperativeMatrixFeaturesKHR
type matrixFeatures struct {
	header
	cooperativeMatrix, _ uint32
}

// VkExtensionProperties
type extensionProperties struct {
	extensionName [256]byte
	_             uint32
}

// VkQueueFamilyProperties
type familyProperties struct {
	queueFlags, _, timestampValidBits uint32
	_                                 [3]uint32
}

// VkPhysicalDeviceMemoryProperties2
type memoryProperties2 struct {
	header
	memoryProperties memoryProperties
}

// VkPhysicalDeviceMemoryProperties
type memoryProperties struct {
	memoryTypeCount uint32
	memoryTypes     [32]memoryType
	memoryHeapCount uint32
	memoryHeaps     [16]memoryHeap
}

// VkMemoryType
type memoryType struct{ propertyFlags, heapIndex uint32 }

// VkMemoryHeap
type memoryHeap struct {
	size  uint64
	flags uint32
}

// VkPhysicalDeviceMemoryBudgetPropertiesEXT
type budgetProperties struct {
	header
	heapBudget, heapUsage [16]uint64
}
