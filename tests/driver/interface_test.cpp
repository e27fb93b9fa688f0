// Holds our declaration of the driver's binary interface against NVIDIA's.

#include <gtest/gtest.h>

#include "runtime/driver.hpp"

#if __has_include(<cuda.h>)
#include <cuda.h>
#endif

namespace warploom::cuda {
namespace {

#if defined(CUDA_VERSION) && CUDA_VERSION >= 12000

template <typename Returned, typename... Parameters>
std::vector<size_t> sizes(Returned (*)(Parameters...)) {
  return {sizeof(Returned), sizeof(Parameters)...};  // NOLINT(bugprone-sizeof-expression)
}

TEST(Interface, FunctionsTakeWhatTheHeaderSays){
#define COMPARE(member, symbol, ...) \
  EXPECT_EQ(sizes(Driver().member), sizes(decltype (&::symbol)())) << #symbol;
    WARPLOOM_DRIVER_FUNCTIONS(COMPARE)}

TEST(Interface, NumbersAndLayoutsAreTheHeaders) {
#define SAME(ours, theirs) static_assert(static_cast<size_t>(ours) == static_cast<size_t>(theirs))
  SAME(Result::out_of_memory, CUDA_ERROR_OUT_OF_MEMORY);
  SAME(Result::no_device, CUDA_ERROR_NO_DEVICE);
  SAME(Result::invalid_ptx, CUDA_ERROR_INVALID_PTX);
  SAME(Result::not_found, CUDA_ERROR_NOT_FOUND);
  SAME(DeviceAttribute::multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  SAME(DeviceAttribute::memory_clock_kilohertz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  SAME(DeviceAttribute::memory_bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
  SAME(DeviceAttribute::l2_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  SAME(DeviceAttribute::major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  SAME(DeviceAttribute::minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  SAME(DeviceAttribute::most_shared_bytes_per_block, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  SAME(KernelAttribute::static_shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  SAME(KernelAttribute::most_dynamic_shared_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  SAME(KernelAttribute::large_clusters_allowed, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
  SAME(JitOption::error_log, CU_JIT_ERROR_LOG_BUFFER);
  SAME(JitOption::error_log_bytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  SAME(CaptureMode::global, CU_STREAM_CAPTURE_MODE_GLOBAL);
  SAME(CaptureMode::relaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
  SAME(LaunchAttribute::Id::cluster_dimension, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
  SAME(LaunchAttribute::Id::programmatic_stream_serialization,
       CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
  SAME(TensorMapType::u8, CU_TENSOR_MAP_DATA_TYPE_UINT8);
  SAME(TensorMapType::i32, CU_TENSOR_MAP_DATA_TYPE_INT32);
  SAME(TensorMapType::f16, CU_TENSOR_MAP_DATA_TYPE_FLOAT16);
  SAME(TensorMapType::f32, CU_TENSOR_MAP_DATA_TYPE_FLOAT32);
  SAME(TensorMapType::f64, CU_TENSOR_MAP_DATA_TYPE_FLOAT64);
  SAME(TensorMapType::bf16, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16);
  SAME(sizeof(TensorMapBytes), sizeof(CUtensorMap));
  SAME(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
  SAME(offsetof(LaunchAttribute, value), offsetof(CUlaunchAttribute, value));
  SAME(sizeof(LaunchConfig), sizeof(CUlaunchConfig));
  SAME(offsetof(LaunchConfig, shared_bytes), offsetof(CUlaunchConfig, sharedMemBytes));
  SAME(offsetof(LaunchConfig, stream), offsetof(CUlaunchConfig, hStream));
  SAME(offsetof(LaunchConfig, attribute_count), offsetof(CUlaunchConfig, numAttrs));
}

#else

TEST(Interface, IsTheHeaders) { GTEST_SKIP() << "cuda.h of CUDA 12 or later is not installed"; }

#endif

}  // namespace
}  // namespace warploom::cuda
