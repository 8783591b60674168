//go:build cuda

package cudriver

// #include "driver.h"
import "C"

import (
	"cmp"
	"runtime"
	"unsafe"

	"gorgonia.org/cu"
)

// Rows are Count pieces of memory, a pitch apart, on the host and on the device.
type Rows struct {
	Count, Bytes           int
	Host                   []byte // it need not be pinned
	Device                 cu.DevicePtr
	HostPitch, DevicePitch int
}

// ToDevice copies the rows, and waits for the stream.
func (r Rows) ToDevice(stream cu.Stream) error {
	return r.copy(stream, C.CUDA_MEMCPY2D{
		srcMemoryType: C.CU_MEMORYTYPE_HOST, srcHost: unsafe.Pointer(&r.Host[0]), srcPitch: C.size_t(r.HostPitch),
		dstMemoryType: C.CU_MEMORYTYPE_DEVICE, dstDevice: C.CUdeviceptr(r.Device), dstPitch: C.size_t(r.DevicePitch),
	})
}

// ToHost copies the rows, and waits for the stream.
func (r Rows) ToHost(stream cu.Stream) error {
	return r.copy(stream, C.CUDA_MEMCPY2D{
		srcMemoryType: C.CU_MEMORYTYPE_DEVICE, srcDevice: C.CUdeviceptr(r.Device), srcPitch: C.size_t(r.DevicePitch),
		dstMemoryType: C.CU_MEMORYTYPE_HOST, dstHost: unsafe.Pointer(&r.Host[0]), dstPitch: C.size_t(r.HostPitch),
	})
}

func (r Rows) copy(stream cu.Stream, request C.CUDA_MEMCPY2D) error {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(&r.Host[0])
	request.WidthInBytes = C.size_t(r.Bytes)
	request.Height = C.size_t(r.Count)
	err := check(C.cuMemcpy2DAsync(&request, streamHandle(stream)))
	return cmp.Or(err, stream.Synchronize())
}
