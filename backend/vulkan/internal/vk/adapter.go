package vk

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// Kind tells GPUs from one another, and from software.
type Kind uint32

// Adapter is a physical device.
type Adapter struct {
	Name, Driver string
	// Identity changes with the device's model and with its driver.
	Identity string
	Kind     Kind
	// Unfit, if not nil, says what it lacks. The fields below are then not set.
	Unfit error
	// Memory is the size of the heap that blocks come from, and MaxSpan the most that a kernel can bind.
	Memory, MaxSpan int64
	// SharedBytes and Threads are the most that a workgroup may have.
	SharedBytes, Threads int
	// Matrix is the zero value if there are no cooperative matrices to use.
	Matrix Matrix

	instance   *functions
	physical   uintptr
	extensions []string
	family     int
	memory     memoryProperties
	heap       int
	// tick is a timestamp's unit in nanoseconds, or 0 if there are none.
	tick float32
}

// Matrix is a product of M x K and K x N in f16 with sums in f32, by a subgroup of so many Lanes.
type Matrix struct{ M, N, K, Lanes, MaxSubgroups int }

// Adapters lists the physical devices, once for the process. Its error may wrap ErrNoDriver.
func Adapters() ([]*Adapter, error) { return adapters() }

var adapters = sync.OnceValues(func() (list []*Adapter, err error) {
	f, err := instance()
	if err != nil {
		return nil, err
	}
	handles, err := enumerate(0, func(count *uint32, into *uintptr) error {
		return f.call("vkEnumeratePhysicalDevices", f.handle, uintptr(unsafe.Pointer(count)), uintptr(unsafe.Pointer(into)))
	})
	if len(handles) == 0 { // The loader calls it a failure if none of the installed drivers finds its hardware.
		return nil, fmt.Errorf("%w that finds a device", ErrNoDriver)
	}
	for _, handle := range handles {
		a := &Adapter{instance: f, physical: handle}
		a.Unfit = a.describe()
		list = append(list, a)
	}
	return list, err
})

func (a *Adapter) describe() error {
	var p properties
	a.instance.do("vkGetPhysicalDeviceProperties", a.physical, uintptr(unsafe.Pointer(&p)))
	a.Name, a.Kind = goString(p.deviceName[:]), p.deviceType
	if p.apiVersion < version12 {
		return fmt.Errorf("its driver has Vulkan %d.%d, and 1.2 is needed", p.apiVersion>>22, p.apiVersion>>12&0x3ff)
	}
	driver := driverProperties{header: header{sType: typeDriverProperties}}
	maintenance := maintenanceProperties{header: chain(typeMaintenanceProperties, &driver)}
	a.getProperties(&maintenance.header)
	a.Driver = strings.TrimSpace(goString(driver.driverName[:]) + " " + goString(driver.driverInfo[:]))
	a.Identity = fmt.Sprintf("%s %x %x, %s %x %x", a.Name, p.vendorID, p.deviceID, a.Driver, p.driverVersion, p.pipelineCacheUUID)

	extensions, err := enumerate(extensionProperties{}, func(count *uint32, into *extensionProperties) error {
		return a.instance.call("vkEnumerateDeviceExtensionProperties", a.physical, 0, uintptr(unsafe.Pointer(count)), uintptr(unsafe.Pointer(into)))
	})
	if err != nil {
		return err
	}
	for _, extension := range extensions {
		a.extensions = append(a.extensions, goString(extension.extensionName[:]))
	}
	families, _ := enumerate(familyProperties{}, func(count *uint32, into *familyProperties) error {
		a.instance.do("vkGetPhysicalDeviceQueueFamilyProperties", a.physical, uintptr(unsafe.Pointer(count)), uintptr(unsafe.Pointer(into)))
		return nil
	})
	a.family = slices.IndexFunc(families, func(f familyProperties) bool { return f.queueFlags&queueCompute != 0 })
	storage := storageFeatures{header: header{sType: typeStorageFeatures}}
	a.getFeatures(&storage.header)
	switch {
	case a.family < 0:
		return errors.New("it runs no compute shaders")
	case !a.has(extensionPush):
		return errors.New("its driver lacks " + extensionPush)
	case storage.storageBuffer16BitAccess == 0:
		return errors.New("it cannot store 16-bit numbers")
	}

	if families[a.family].timestampValidBits > 0 {
		a.tick = p.limits.timestampPeriod
	}
	a.MaxSpan = int64(min(uint64(p.limits.maxStorageBufferRange), maintenance.maxMemoryAllocationSize))
	a.SharedBytes = int(p.limits.maxComputeSharedMemorySize)
	a.Threads = int(min(p.limits.maxComputeWorkGroupInvocations, p.limits.maxComputeWorkGroupSize[0]))
	a.findHeap()
	if p.apiVersion >= version13 && a.has(extensionMatrix) {
		a.findMatrix()
	}
	return nil
}

func (a *Adapter) has(extension string) bool { return slices.Contains(a.extensions, extension) }

func (a *Adapter) getProperties(first *header) {
	a.instance.do("vkGetPhysicalDeviceProperties2", a.physical, uintptr(unsafe.Pointer(&properties2{header: chain(typeProperties, first)})))
}

func (a *Adapter) getFeatures(first *header) {
	a.instance.do("vkGetPhysicalDeviceFeatures2", a.physical, uintptr(unsafe.Pointer(&features2{header: chain(typeFeatures, first)})))
}

// Shares reports whether the device's memory is the host's.
func (a *Adapter) Shares() bool { return a.Kind != Discrete && a.Kind != Virtual }

// findHeap takes a card's largest heap of its own, and the largest of all where memory is shared.
func (a *Adapter) findHeap() {
	a.instance.do("vkGetPhysicalDeviceMemoryProperties", a.physical, uintptr(unsafe.Pointer(&a.memory)))
	for i, heap := range a.memory.memoryHeaps[:a.memory.memoryHeapCount] {
		if int64(heap.size) > a.Memory && (a.Shares() || heap.flags&heapLocal != 0) {
			a.heap, a.Memory = i, int64(heap.size)
		}
	}
}

// FreeMemory returns how much more this process can have now, or Memory if the driver does not say.
func (a *Adapter) FreeMemory() int64 {
	if !a.has(extensionBudget) {
		return a.Memory
	}
	budget := budgetProperties{header: header{sType: typeMemoryBudgetProperties}}
	a.instance.do("vkGetPhysicalDeviceMemoryProperties2", a.physical, uintptr(unsafe.Pointer(&memoryProperties2{header: chain(typeMemoryProperties, &budget)})))
	return int64(budget.heapBudget[a.heap]) - int64(budget.heapUsage[a.heap])
}

// matrixNeeds are the features that cooperative matrices take, as a chain from matrix on.
type matrixNeeds struct {
	matrix    matrixFeatures
	float16   float16Features
	model     memoryModelFeatures
	subgroups subgroupFeatures
}

func newMatrixNeeds() *matrixNeeds {
	n := new(matrixNeeds)
	n.matrix = matrixFeatures{header: chain(typeMatrixFeatures, &n.float16), cooperativeMatrix: 1}
	n.float16 = float16Features{header: chain(typeFloat16Features, &n.model), shaderFloat16: 1}
	n.model = memoryModelFeatures{header: chain(typeMemoryModelFeatures, &n.subgroups), vulkanMemoryModel: 1}
	n.subgroups = subgroupFeatures{header: header{sType: typeSubgroupFeatures}, subgroupSizeControl: 1, computeFullSubgroups: 1}
	return n
}

// findMatrix takes the largest shape whose sides are 8 or 16, on the smallest subgroups.
func (a *Adapter) findMatrix() {
	n, subgroups := newMatrixNeeds(), subgroupProperties{header: header{sType: typeSubgroupProperties}}
	a.getFeatures(&n.matrix.header)
	a.getProperties(&subgroups.header)
	if slices.Contains([]uint32{
		n.matrix.cooperativeMatrix, n.float16.shaderFloat16, n.model.vulkanMemoryModel,
		n.subgroups.subgroupSizeControl, n.subgroups.computeFullSubgroups, subgroups.requiredSubgroupSizeStages & shaderCompute,
	}, 0) {
		return
	}
	shapes, err := enumerate(matrixProperties{header: header{sType: typeMatrixProperties}}, func(count *uint32, into *matrixProperties) error {
		return a.instance.call("vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR", a.physical, uintptr(unsafe.Pointer(count)), uintptr(unsafe.Pointer(into)))
	})
	if err != nil {
		return
	}
	usable := func(side uint32) bool { return side == 8 || side == 16 }
	for _, s := range shapes {
		if s.AType != componentFloat16 || s.BType != componentFloat16 || s.CType != componentFloat32 || s.ResultType != componentFloat32 ||
			s.saturatingAccumulation != 0 || s.scope != scopeSubgroup || !usable(s.MSize) || !usable(s.NSize) || !usable(s.KSize) {
			continue
		}
		// Attention rounds a matrix of sums to f16, so that type must exist too.
		narrows := slices.ContainsFunc(shapes, func(o matrixProperties) bool {
			return o.MSize == s.MSize && o.NSize == s.NSize && o.CType == componentFloat16 && o.scope == scopeSubgroup
		})
		if narrows && int(s.MSize*s.NSize*s.KSize) > a.Matrix.M*a.Matrix.N*a.Matrix.K {
			a.Matrix = Matrix{int(s.MSize), int(s.NSize), int(s.KSize), int(subgroups.minSubgroupSize), int(subgroups.maxComputeWorkgroupSubgroups)}
		}
	}
}
