package vk

import (
	"cmp"
	"slices"
	"unsafe"
)

// The most that a dispatch may take.
const (
	MaxSpans     = 8
	MaxArguments = 8
)

// Device is an open Adapter with one queue. It is used by one goroutine at a time.
type Device struct {
	*Adapter
	functions
	queue, layout, cache uintptr
	// objects are destroyed with the device, the last first.
	objects []object
	blocks  map[*Block]bool
	// used is the size of the blocks in the adapter's heap.
	used int64
}

type object struct {
	kind   string
	handle uintptr
}

// Open starts a device, with cooperative matrices if asked. cache is what Device.Cache once returned, or nil.
func (a *Adapter) Open(matrices bool, cache []byte) (*Device, error) {
	storage := storageFeatures{header: header{sType: typeStorageFeatures}, storageBuffer16BitAccess: 1}
	extensions := []*byte{cString(extensionPush)}
	if matrices {
		storage.pNext = unsafe.Pointer(&newMatrixNeeds().matrix)
		extensions = append(extensions, cString(extensionMatrix))
	}
	info := deviceInfo{
		header: chain(typeDevice, &storage), queueCreateInfoCount: 1,
		pQueueCreateInfos:     &queueInfo{header: header{sType: typeQueue}, queueFamilyIndex: uint32(a.family), queueCount: 1, pQueuePriorities: new(float32(0.5))},
		enabledExtensionCount: uint32(len(extensions)), ppEnabledExtensionNames: &extensions[0],
	}
	d := &Device{Adapter: a, functions: functions{lookup: a.instance.address("vkGetDeviceProcAddr")}, blocks: map[*Block]bool{}}
	if err := a.instance.call("vkCreateDevice", a.physical, uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&d.handle))); err != nil {
		return nil, err
	}
	d.do("vkGetDeviceQueue", d.handle, uintptr(a.family), 0, uintptr(unsafe.Pointer(&d.queue)))
	var errs [2]error
	d.layout, errs[0] = d.newLayout()
	d.cache, errs[1] = d.create("PipelineCache", unsafe.Pointer(&pipelineCacheInfo{
		header: header{sType: typePipelineCache}, initialDataSize: uintptr(len(cache)), pInitialData: unsafe.SliceData(cache),
	}))
	if err := cmp.Or(errs[:]...); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// create makes an object that lasts as long as the device.
func (d *Device) create(kind string, info unsafe.Pointer) (handle uintptr, err error) {
	if err = d.call("vkCreate"+kind, d.handle, uintptr(info), 0, uintptr(unsafe.Pointer(&handle))); err == nil {
		d.objects = append(d.objects, object{kind, handle})
	}
	return handle, err
}

// newLayout makes the layout of all pipelines: storage buffers and words, both pushed with each dispatch.
func (d *Device) newLayout() (uintptr, error) {
	var bindings [MaxSpans]layoutBinding
	for i := range bindings {
		bindings[i] = layoutBinding{binding: uint32(i), descriptorType: descriptorStorage, descriptorCount: 1, stageFlags: shaderCompute}
	}
	set, err := d.create("DescriptorSetLayout", unsafe.Pointer(&setLayoutInfo{
		header: header{sType: typeSetLayout}, flags: layoutPushed, bindingCount: MaxSpans, pBindings: &bindings[0],
	}))
	if err != nil {
		return 0, err
	}
	return d.create("PipelineLayout", unsafe.Pointer(&pipelineLayoutInfo{
		header: header{sType: typePipelineLayout}, setLayoutCount: 1, pSetLayouts: &set,
		pushConstantRangeCount: 1, pPushConstantRanges: &pushRange{stageFlags: shaderCompute, size: 4 * MaxArguments},
	}))
}

// Close waits for the queue, and frees all that was made on the device.
func (d *Device) Close() {
	_ = d.call("vkDeviceWaitIdle", d.handle) // a lost device is idle too
	for _, o := range slices.Backward(d.objects) {
		d.do("vkDestroy"+o.kind, d.handle, o.handle, 0)
	}
	for block := range d.blocks {
		block.Free()
	}
	d.do("vkDestroyDevice", d.handle, 0)
}
