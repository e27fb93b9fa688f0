#include "mock_driver.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <deque>

namespace warploom::cuda {

struct OpaqueContext {
  int gpu;
};

struct OpaqueKernel {
  std::string name;
  int dynamic_shared_bytes = 48 << 10;
};

struct OpaqueLibrary {
  std::string image;
  OpaqueKernel kernel;
};

}  // namespace warploom::cuda

using namespace warploom::cuda;

namespace {

constexpr Result ok = Result::success;
constexpr Result invalid_value{1};
constexpr Result invalid_context{201};
constexpr Result no_binary{209};
constexpr Result driver_mismatch{803};
constexpr Result capture_unsupported{900};
constexpr size_t memory_bytes = size_t{1} << 30;

struct Model {
  const char* name;
  int arch;
  int multiprocessors;
  int shared_kib;
};

constexpr Model models[] = {
    {"NVIDIA H100 80GB HBM3", 90, 132, 227}, {"NVIDIA L4", 89, 58, 99}, {"Tesla V100", 70, 80, 96}};

bool machine_is(std::string_view fault) {
  const char* chosen = std::getenv("MOCK_CUDA");
  return chosen != nullptr && chosen == fault;
}

const Model& model(int gpu) { return models[machine_is("v100") ? 2 : gpu]; }

// No vector, so that a test can count the allocations of a launch.
thread_local Context contexts[8];
thread_local int context_depth = 0;
thread_local CaptureMode capture_mode = CaptureMode::global;
std::atomic<bool> capturing = false;

Result needs_context() { return context_depth > 0 ? ok : invalid_context; }

Result allocates() {
  return capturing && capture_mode != CaptureMode::relaxed ? capture_unsupported : needs_context();
}

template <typename Value>
Result give(Value* target, std::type_identity_t<Value> value) {
  *target = value;
  return ok;
}

template <typename Handle>
Result give_handle(Handle* target) {
  static char anything = 0;
  *target = reinterpret_cast<Handle>(&anything);
  return needs_context();
}

std::string cubin_magic(char generation) { return std::string("\177ELF") + generation; }

}  // namespace

mock::State& mock::state() {
  static State shared;
  return shared;
}

Context mock::make_context(int gpu) {
  static std::deque<OpaqueContext> made;
  return &made.emplace_back(OpaqueContext{gpu});
}

Context mock::current_context() { return context_depth > 0 ? contexts[context_depth - 1] : nullptr; }

extern "C" {

// The compiler holds each definition below to its row of the table.
#define DECLARE(member, symbol, ...) Result symbol(__VA_ARGS__);
WARPLOOM_DRIVER_FUNCTIONS(DECLARE)

Result cuDriverGetVersion(int* version) { return give(version, machine_is("old") ? 11080 : 13000); }
Result cuInit(unsigned) {
  return machine_is("hidden") ? Result::no_device : machine_is("broken") ? driver_mismatch : ok;
}
Result cuGetErrorName(Result, const char** name) { return give(name, "MOCK_ERROR"); }
Result cuGetErrorString(Result result, const char** words) {
  return give(words,
              result == driver_mismatch ? "the kernel module is of another version" : "a rule is broken");
}

Result cuDeviceGetCount(int* count) { return give(count, machine_is("v100") ? 1 : 3); }
Result cuDeviceGet(DeviceHandle* handle, int ordinal) { return give(handle, ordinal); }
Result cuDeviceGetName(char* name, int size, DeviceHandle gpu) {
  std::strncpy(name, model(gpu).name, size);
  return ok;
}
Result cuDeviceGetAttribute(int* value, DeviceAttribute attribute, DeviceHandle gpu) {
  switch (attribute) {
    case DeviceAttribute::major: return give(value, model(gpu).arch / 10);
    case DeviceAttribute::minor: return give(value, model(gpu).arch % 10);
    case DeviceAttribute::multiprocessors: return give(value, model(gpu).multiprocessors);
    case DeviceAttribute::most_shared_bytes_per_block: return give(value, model(gpu).shared_kib << 10);
    case DeviceAttribute::l2_bytes: return give(value, 50 << 20);
    case DeviceAttribute::memory_clock_kilohertz: return give(value, 6'250'000);
    case DeviceAttribute::memory_bus_bits: return give(value, 192);
  }
  return invalid_value;
}

Result cuDevicePrimaryCtxRetain(Context* context, DeviceHandle gpu) {
  static OpaqueContext primary[] = {{0}, {1}, {2}};
  return give(context, &primary[gpu]);
}
Result cuCtxGetDevice(DeviceHandle* gpu) {
  return context_depth > 0 ? give(gpu, mock::current_context()->gpu) : invalid_context;
}
Result cuCtxGetCurrent(Context* context) { return give(context, mock::current_context()); }
Result cuCtxPushCurrent_v2(Context context) { return give(&contexts[context_depth++], context); }
Result cuCtxPopCurrent_v2(Context* context) { return give(context, contexts[--context_depth]); }

Result cuLibraryLoadData(Library* library, const void* image, JitOption*, void**, unsigned, int*, void**,
                         unsigned) {
  *library = new OpaqueLibrary{static_cast<const char*>(image)};
  const std::scoped_lock lock(mock::state().mutex);
  mock::state().loaded_from_ptx += (*library)->image.starts_with("\177ELF") ? 0 : 1;
  return ok;
}
Result cuLibraryUnload(Library library) {
  delete library;
  const std::scoped_lock lock(mock::state().mutex);
  ++mock::state().unloaded;
  return ok;
}
Result cuLibraryGetKernel(Kernel* kernel, Library library, const char* name) {
  const std::string& image = library->image;
  if (image.starts_with("\177ELF") && !image.starts_with(cubin_magic(mock::state().driver_generation)))
    return no_binary;
  if (image.find(name) == std::string::npos) return Result::not_found;
  library->kernel.name = name;
  return give(kernel, &library->kernel);
}
Result cuLibraryGetGlobal(Address*, size_t*, Library, const char*) { return Result::not_found; }
Result cuKernelGetFunction(void**, Kernel) { return allocates(); }
Result cuKernelGetAttribute(int* value, KernelAttribute, Kernel, DeviceHandle) { return give(value, 0); }
Result cuKernelSetAttribute(KernelAttribute attribute, int value, Kernel kernel, DeviceHandle gpu) {
  if (attribute == KernelAttribute::large_clusters_allowed) return model(gpu).arch >= 90 ? ok : invalid_value;
  return value <= model(gpu).shared_kib << 10 ? give(&kernel->dynamic_shared_bytes, value) : invalid_value;
}

Result cuLaunchKernelEx(const LaunchConfig* config, Kernel kernel, void** parameters, void**) {
  if (context_depth == 0) return invalid_context;
  if (static_cast<int>(config->shared_bytes) > kernel->dynamic_shared_bytes) return invalid_value;
  mock::State& state = mock::state();
  if (!state.records_launches) return ok;
  mock::Launch launch{kernel->name, mock::current_context()->gpu, mock::current_context(), *config};
  for (uint32_t i = 0; i < config->attribute_count; ++i) {
    const LaunchAttribute& attribute = config->attributes[i];
    if (attribute.id == LaunchAttribute::Id::cluster_dimension) {
      std::copy_n(attribute.value, 3, launch.cluster.begin());
    } else {
      launch.overlaps_predecessor = attribute.value[0] == 1;
    }
  }
  for (const size_t bytes : state.parameter_bytes) {
    const auto* value = static_cast<const std::byte*>(*parameters++);
    launch.parameters.emplace_back(value, value + bytes);
  }
  const std::scoped_lock lock(state.mutex);
  state.launches.push_back(std::move(launch));
  return ok;
}

Result cuTensorMapEncodeTiled(TensorMapBytes* map, TensorMapType type, uint32_t rank, const void* address,
                              const uint64_t* dims, const uint64_t* strides, const uint32_t*, const uint32_t*,
                              int, int swizzle, int, int) {
  if (reinterpret_cast<uintptr_t>(map) % 64 != 0 || reinterpret_cast<uintptr_t>(address) % 16 != 0)
    return invalid_value;
  if (rank < 2 || dims[0] == 0 || dims[1] == 0 || strides[0] % 16 != 0) return invalid_value;
  const mock::EncodedMap encoded{address, type, swizzle, {dims[0], dims[1]}, strides[0]};
  std::memcpy(static_cast<void*>(map), &encoded, sizeof encoded);
  return needs_context();
}

Result cuMemGetInfo_v2(size_t* free, size_t* total) {
  *free = *total = memory_bytes;
  return needs_context();
}
Result cuMemAlloc_v2(Address* address, size_t bytes) {
  if (allocates() != ok) return allocates();
  return bytes > memory_bytes ? Result::out_of_memory
                              : give(address, std::aligned_alloc(256, (bytes + 255) / 256 * 256));
}
Result cuMemFree_v2(Address address) {
  std::free(address);
  return needs_context();
}
Result cuMemsetD8_v2(Address address, unsigned char value, size_t bytes) {
  std::memset(address, value, bytes);
  return needs_context();
}
Result cuMemcpyHtoD_v2(Address target, const void* source, size_t bytes) {
  return cuMemcpyDtoH_v2(target, source, bytes);
}
Result cuMemcpyDtoH_v2(void* target, const void* source, size_t bytes) {
  std::memcpy(target, source, bytes);
  return allocates();
}

Result cuStreamCreate(Stream* stream, unsigned) { return give_handle(stream); }
Result cuStreamDestroy_v2(Stream) { return ok; }
Result cuStreamSynchronize(Stream) { return capturing ? capture_unsupported : needs_context(); }
Result cuStreamBeginCapture_v2(Stream, CaptureMode) { return capturing.exchange(true) ? invalid_value : ok; }
Result cuStreamEndCapture(Stream, Graph* graph) {
  return capturing.exchange(false) ? give_handle(graph) : invalid_value;
}
Result cuThreadExchangeStreamCaptureMode(CaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return ok;
}
Result cuGraphInstantiateWithFlags(GraphExec* graph, Graph, unsigned long long) { return give_handle(graph); }
Result cuGraphDestroy(Graph) { return ok; }
Result cuGraphExecDestroy(GraphExec) { return ok; }
Result cuGraphLaunch(GraphExec, Stream) { return needs_context(); }
Result cuEventCreate(Event* event, unsigned) { return give_handle(event); }
Result cuEventDestroy_v2(Event) { return ok; }
Result cuEventRecord(Event, Stream) { return needs_context(); }
Result cuEventElapsedTime(float* milliseconds, Event, Event) { return give(milliseconds, 1); }

// The JIT compiler's handle is its cubin, which is the PTX behind a magic string.

int nvPTXCompilerCreate(std::string** cubin, size_t size, const char* ptx) {
  *cubin = new std::string(cubin_magic(mock::state().assembler_generation) + std::string(ptx, size));
  return 0;
}
int nvPTXCompilerDestroy(std::string** cubin) {
  delete *cubin;
  return 0;
}
int nvPTXCompilerCompile(std::string*, int, const char* const*) {
  const std::scoped_lock lock(mock::state().mutex);
  ++mock::state().assembled;
  return 0;
}
Result nvPTXCompilerGetCompiledProgramSize(std::string* cubin, size_t* size) {
  return give(size, cubin->size());
}
int nvPTXCompilerGetCompiledProgram(std::string* cubin, char* target) {
  cubin->copy(target, cubin->size());
  return 0;
}
Result nvPTXCompilerGetErrorLogSize(std::string*, size_t* size) { return give(size, 0); }
int nvPTXCompilerGetErrorLog(std::string*, char*) { return 0; }
Result nvPTXCompilerGetInfoLogSize(std::string*, size_t* size) { return give(size, sizeof "mock log"); }
int nvPTXCompilerGetInfoLog(std::string*, char* log) {
  std::memcpy(log, "mock log", sizeof "mock log");
  return 0;
}

}  // extern "C"
