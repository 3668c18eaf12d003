package vk

// Each constant has its name in vulkan_core.h beside it, which a test holds it to.

// The types of structures.
const (
	typeApplication            = 0          // VK_STRUCTURE_TYPE_APPLICATION_INFO
	typeInstance               = 1          // VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO
	typeQueue                  = 2          // VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO
	typeDevice                 = 3          // VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO
	typeSubmit                 = 4          // VK_STRUCTURE_TYPE_SUBMIT_INFO
	typeAllocate               = 5          // VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO
	typeFence                  = 8          // VK_STRUCTURE_TYPE_FENCE_CREATE_INFO
	typeQueryPool              = 11         // VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO
	typeBuffer                 = 12         // VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO
	typeShaderModule           = 16         // VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO
	typePipelineCache          = 17         // VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO
	typeShaderStage            = 18         // VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO
	typeComputePipeline        = 29         // VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO
	typePipelineLayout         = 30         // VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO
	typeSetLayout              = 32         // VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO
	typeWriteSet               = 35         // VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET
	typeCommandPool            = 39         // VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO
	typeCommandBuffer          = 40         // VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO
	typeBegin                  = 42         // VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO
	typeBarrier                = 46         // VK_STRUCTURE_TYPE_MEMORY_BARRIER
	typeFeatures               = 1000059000 // VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2
	typeProperties             = 1000059001 // VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2
	typeMemoryProperties       = 1000059006 // VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2
	typeFloat16Features        = 1000082000 // VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES
	typeStorageFeatures        = 1000083000 // VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES
	typeMaintenanceProperties  = 1000168000 // VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES
	typeDriverProperties       = 1000196000 // VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES
	typeMemoryModelFeatures    = 1000211000 // VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES
	typeSubgroupProperties     = 1000225000 // VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES
	typeRequiredSubgroupSize   = 1000225001 // VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO
	typeSubgroupFeatures       = 1000225002 // VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES
	typeMemoryBudgetProperties = 1000237000 // VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT
	typeMatrixFeatures         = 1000506000 // VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR
	typeMatrixProperties       = 1000506001 // VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR
)

// Results.
const (
	incomplete           result = 5  // VK_INCOMPLETE
	outOfHostMemory      result = -1 // VK_ERROR_OUT_OF_HOST_MEMORY
	outOfDeviceMemory    result = -2 // VK_ERROR_OUT_OF_DEVICE_MEMORY
	initializationFailed result = -3 // VK_ERROR_INITIALIZATION_FAILED
	deviceLost           result = -4 // VK_ERROR_DEVICE_LOST
	incompatibleDriver   result = -9 // VK_ERROR_INCOMPATIBLE_DRIVER
)

// The kinds of Adapter that are GPUs of this machine.
const (
	Integrated Kind = 1 // VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU
	Discrete   Kind = 2 // VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU
	Virtual    Kind = 3 // VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU
)

// Other values and flags.
const (
	version12 = 1<<22 | 2<<12 // VK_API_VERSION_1_2
	version13 = 1<<22 | 3<<12 // VK_API_VERSION_1_3

	queueCompute = 2 // VK_QUEUE_COMPUTE_BIT

	memoryLocal    = 1 // VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
	memoryVisible  = 2 // VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT
	memoryCoherent = 4 // VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
	memoryCached   = 8 // VK_MEMORY_PROPERTY_HOST_CACHED_BIT
	heapLocal      = 1 // VK_MEMORY_HEAP_DEVICE_LOCAL_BIT

	usageSource      = 1    // VK_BUFFER_USAGE_TRANSFER_SRC_BIT
	usageDestination = 2    // VK_BUFFER_USAGE_TRANSFER_DST_BIT
	usageStorage     = 0x20 // VK_BUFFER_USAGE_STORAGE_BUFFER_BIT

	componentFloat16 = 0 // VK_COMPONENT_TYPE_FLOAT16_KHR
	componentFloat32 = 1 // VK_COMPONENT_TYPE_FLOAT32_KHR
	scopeSubgroup    = 3 // VK_SCOPE_SUBGROUP_KHR

	shaderCompute     = 0x20 // VK_SHADER_STAGE_COMPUTE_BIT
	fullSubgroups     = 2    // VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT
	descriptorStorage = 7    // VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
	layoutPushed      = 1    // VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR
	bindCompute       = 1    // VK_PIPELINE_BIND_POINT_COMPUTE
	submitOnce        = 1    // VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT

	stageCompute  = 0x800  // VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT
	stageTransfer = 0x1000 // VK_PIPELINE_STAGE_TRANSFER_BIT
	stageBottom   = 0x2000 // VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT
	stageHost     = 0x4000 // VK_PIPELINE_STAGE_HOST_BIT

	accessShaderRead    = 0x20   // VK_ACCESS_SHADER_READ_BIT
	accessShaderWrite   = 0x40   // VK_ACCESS_SHADER_WRITE_BIT
	accessTransferRead  = 0x800  // VK_ACCESS_TRANSFER_READ_BIT
	accessTransferWrite = 0x1000 // VK_ACCESS_TRANSFER_WRITE_BIT
	accessHostRead      = 0x2000 // VK_ACCESS_HOST_READ_BIT

	queryTimestamp = 2 // VK_QUERY_TYPE_TIMESTAMP
	queryWide      = 1 // VK_QUERY_RESULT_64_BIT
)

const (
	extensionPush   = "VK_KHR_push_descriptor"
	extensionMatrix = "VK_KHR_cooperative_matrix"
	extensionBudget = "VK_EXT_memory_budget"
)
