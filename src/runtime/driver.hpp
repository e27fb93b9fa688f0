#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// The part of the CUDA driver's binary interface that Warploom uses, so that building needs no CUDA header.
// The tests hold it against cuda.h, where that is installed.

namespace warploom::cuda {

enum class Result : int {
  success = 0,
  out_of_memory = 2,
  no_device = 100,
  invalid_ptx = 218,
  not_found = 500,
};

using DeviceHandle = int;
using Context = struct OpaqueContext*;
using Library = struct OpaqueLibrary*;
using Kernel = struct OpaqueKernel*;
using Event = struct OpaqueEvent*;
using Graph = struct OpaqueGraph*;
using GraphExec = struct OpaqueGraphExec*;
using Stream = void*;
/// A `CUdeviceptr` is a 64-bit integer, and is passed as a pointer is.
using Address = void*;
static_assert(sizeof(Address) == sizeof(uint64_t));

enum class DeviceAttribute : int {
  multiprocessors = 16,
  memory_clock_kilohertz = 36,
  memory_bus_bits = 37,
  l2_bytes = 38,
  major = 75,
  minor = 76,
  most_shared_bytes_per_block = 97,
};

enum class KernelAttribute : int {
  static_shared_bytes = 1,
  most_dynamic_shared_bytes = 8,
  large_clusters_allowed = 14
};

enum class JitOption : int { error_log = 5, error_log_bytes = 6 };

enum class CaptureMode : int { global = 0, relaxed = 2 };

struct LaunchAttribute {
  enum class Id : int { cluster_dimension = 4, programmatic_stream_serialization = 6 };

  Id id;
  alignas(8) uint32_t value[16];
};

struct LaunchConfig {
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t shared_bytes;
  Stream stream;
  const LaunchAttribute* attributes;
  uint32_t attribute_count;
};

struct alignas(128) TensorMapBytes {
  std::byte bytes[128];
};

enum class TensorMapType : int { u8 = 0, i32 = 3, f16 = 6, f32 = 7, f64 = 8, bf16 = 9 };

// A row is the member's name, the exported symbol, and the parameters. All are in CUDA 12.0.
// clang-format off
#define WARPLOOM_DRIVER_FUNCTIONS(X) \
  X(driver_version,         cuDriverGetVersion,                int*) \
  X(init,                   cuInit,                            unsigned) \
  X(error_name,             cuGetErrorName,                    Result, const char**) \
  X(error_string,           cuGetErrorString,                  Result, const char**) \
  X(device_count,           cuDeviceGetCount,                  int*) \
  X(device_get,             cuDeviceGet,                       DeviceHandle*, int) \
  X(device_name,            cuDeviceGetName,                   char*, int, DeviceHandle) \
  X(device_attribute,       cuDeviceGetAttribute,              int*, DeviceAttribute, DeviceHandle) \
  X(primary_context_retain, cuDevicePrimaryCtxRetain,          Context*, DeviceHandle) \
  X(context_current,        cuCtxGetCurrent,                   Context*) \
  X(context_device,         cuCtxGetDevice,                    DeviceHandle*) \
  X(context_push,           cuCtxPushCurrent_v2,               Context) \
  X(context_pop,            cuCtxPopCurrent_v2,                Context*) \
  X(library_load,           cuLibraryLoadData,                 Library*, const void*, JitOption*, void**, unsigned, int*, void**, unsigned) \
  X(library_unload,         cuLibraryUnload,                   Library) \
  X(library_kernel,         cuLibraryGetKernel,                Kernel*, Library, const char*) \
  X(library_global,         cuLibraryGetGlobal,                Address*, size_t*, Library, const char*) \
  X(kernel_function,        cuKernelGetFunction,               void**, Kernel) \
  X(kernel_attribute,       cuKernelGetAttribute,              int*, KernelAttribute, Kernel, DeviceHandle) \
  X(kernel_set_attribute,   cuKernelSetAttribute,              KernelAttribute, int, Kernel, DeviceHandle) \
  X(launch,                 cuLaunchKernelEx,                  const LaunchConfig*, Kernel, void**, void**) \
  X(encode_tensor_map,      cuTensorMapEncodeTiled,            TensorMapBytes*, TensorMapType, uint32_t, const void*, const uint64_t*, const uint64_t*, const uint32_t*, const uint32_t*, int, int, int, int) \
  X(memory_info,            cuMemGetInfo_v2,                   size_t*, size_t*) \
  X(memory_allocate,        cuMemAlloc_v2,                     Address*, size_t) \
  X(memory_free,            cuMemFree_v2,                      Address) \
  X(memory_fill,            cuMemsetD8_v2,                     Address, unsigned char, size_t) \
  X(copy_to_device,         cuMemcpyHtoD_v2,                   Address, const void*, size_t) \
  X(copy_to_host,           cuMemcpyDtoH_v2,                   void*, const void*, size_t) \
  X(stream_create,          cuStreamCreate,                    Stream*, unsigned) \
  X(stream_destroy,         cuStreamDestroy_v2,                Stream) \
  X(stream_synchronize,     cuStreamSynchronize,               Stream) \
  X(capture_begin,          cuStreamBeginCapture_v2,           Stream, CaptureMode) \
  X(capture_end,            cuStreamEndCapture,                Stream, Graph*) \
  X(capture_mode_exchange,  cuThreadExchangeStreamCaptureMode, CaptureMode*) \
  X(graph_instantiate,      cuGraphInstantiateWithFlags,       GraphExec*, Graph, unsigned long long) \
  X(graph_destroy,          cuGraphDestroy,                    Graph) \
  X(graph_exec_destroy,     cuGraphExecDestroy,                GraphExec) \
  X(graph_launch,           cuGraphLaunch,                     GraphExec, Stream) \
  X(event_create,           cuEventCreate,                     Event*, unsigned) \
  X(event_destroy,          cuEventDestroy_v2,                 Event) \
  X(event_record,           cuEventRecord,                     Event, Stream) \
  X(event_elapsed,          cuEventElapsedTime,                float*, Event, Event)
// clang-format on

struct Driver {
#define WARPLOOM_MEMBER(member, symbol, ...) Result (*member)(__VA_ARGS__) = nullptr;
  WARPLOOM_DRIVER_FUNCTIONS(WARPLOOM_MEMBER)
#undef WARPLOOM_MEMBER
};

/// The initialised driver, which the first call loads. Throws an EnvironmentError that says why there is
/// none.
const Driver& driver();

/// Whether `driver` would return.
bool has_driver();

/// The driver's words for a result, and its name.
std::string describe(Result result);

[[noreturn]] void fail_to(std::string_view action, Result result);

/// Throws an EnvironmentError, "cannot `action`: ...", unless the call succeeded.
inline void check(Result result, std::string_view action) {
  if (result != Result::success) fail_to(action, result);
}

}  // namespace warploom::cuda
