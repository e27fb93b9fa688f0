#include "runtime/gpu_kernel.hpp"

#include <bit>

#include "support/fail.hpp"
#include "target/arch.hpp"

namespace warploom::runtime {
namespace {

using cuda::check;
using cuda::driver;

/// Loading code queues nothing, so it cannot disturb a graph that is being captured. Unless told so, the
/// driver forbids whatever allocates during a capture.
class RelaxedCapture {
 public:
  RelaxedCapture() { driver().capture_mode_exchange(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { driver().capture_mode_exchange(&mode_); }

 private:
  cuda::CaptureMode mode_ = cuda::CaptureMode::relaxed;
};

cuda::TensorMapType tensor_map_type(Element element) {
  switch (element) {
    case Element::f64: return cuda::TensorMapType::f64;
    case Element::f32:
    case Element::tf32: return cuda::TensorMapType::f32;
    case Element::f16: return cuda::TensorMapType::f16;
    case Element::bf16: return cuda::TensorMapType::bf16;
    case Element::i32: return cuda::TensorMapType::i32;
    default:
      if (bits(element) != 8) fail<LimitError>("a tensor map cannot hold {}", name(element));
      return cuda::TensorMapType::u8;
  }
}

/// The driver numbers "none" 0, and then each power of two from `least`.
int size_code(int bytes, int least) {
  return static_cast<int>(std::bit_width(static_cast<unsigned>(bytes / least)));
}

}  // namespace

GpuKernel::GpuKernel(const Gpu& gpu, const std::string& image, const std::string& entry) {
  const RelaxedCapture relaxed;
  const ContextScope scope(gpu);

  // Static, because the driver may assemble lazily, and so keep the log's address past this call.
  static thread_local char log[8192];
  log[0] = '\0';
  cuda::JitOption options[] = {cuda::JitOption::error_log, cuda::JitOption::error_log_bytes};
  void* values[] = {log, std::bit_cast<void*>(sizeof log - 1)};
  const auto check_load = [&](cuda::Result result) {
    if (result == cuda::Result::invalid_ptx) fail("the driver rejects the PTX:\n{}", log);
    if (result == cuda::Result::not_found) fail("the module has no kernel called '{}'", entry);
    if (result != cuda::Result::success)
      cuda::fail_to(fmt::format("load {} on {}", entry, gpu.device().name), result);
  };
  const bool is_cubin = image.starts_with("\177ELF");
  cuda::Library library = nullptr;
  check_load(driver().library_load(&library, image.c_str(), is_cubin ? nullptr : options,
                                   is_cubin ? nullptr : values, is_cubin ? 0 : 2, nullptr, nullptr, 0));
  library_.reset(library);
  check_load(driver().library_kernel(&kernel_, library, entry.c_str()));
  // Loading is lazy. Forcing it here shows a refusal now, and leaves the first launch nothing to allocate.
  void* function = nullptr;
  check_load(driver().kernel_function(&function, kernel_));

  using enum cuda::KernelAttribute;
  int declared = 0;
  check_load(driver().kernel_attribute(&declared, static_shared_bytes, kernel_, gpu.handle()));
  check_load(driver().kernel_set_attribute(
      most_dynamic_shared_bytes, gpu.device().shared_bytes_per_block - declared, kernel_, gpu.handle()));
  if (provides(gpu.device().arch, sm_90)) {
    check_load(driver().kernel_set_attribute(large_clusters_allowed, 1, kernel_, gpu.handle()));
  }
}

void GpuKernel::launch(const LaunchShape& shape, void** parameters, cuda::Stream stream,
                       bool overlaps_predecessor) const {
  using enum cuda::LaunchAttribute::Id;
  cuda::LaunchAttribute attributes[2];
  uint32_t count = 0;
  if (shape.cluster.count() > 1) {
    attributes[count++] = {cluster_dimension, {shape.cluster.x, shape.cluster.y, shape.cluster.z}};
  }
  if (overlaps_predecessor) attributes[count++] = {programmatic_stream_serialization, {1}};
  const cuda::LaunchConfig config{.grid = {shape.grid.x, shape.grid.y, shape.grid.z},
                                  .block = {shape.block.x, shape.block.y, shape.block.z},
                                  .shared_bytes = shape.shared_bytes,
                                  .stream = stream,
                                  .attributes = attributes,
                                  .attribute_count = count};
  check(driver().launch(&config, kernel_, parameters, nullptr), "launch the kernel");
}

std::span<std::byte> GpuKernel::variable(const std::string& name) const {
  cuda::Address address = nullptr;
  size_t bytes = 0;
  const cuda::Result result = driver().library_global(&address, &bytes, library_.get(), name.c_str());
  if (result == cuda::Result::not_found) fail("the module has no variable called '{}'", name);
  check(result, "find a module's variable");
  return {static_cast<std::byte*>(address), bytes};
}

void encode_tensor_map(const TensorMap& map, const void* address, cuda::TensorMapBytes& encoded) {
  constexpr size_t most_dimensions = 5;
  static constexpr uint32_t every_element[most_dimensions] = {1, 1, 1, 1, 1};
  const size_t rank = map.dims.size();
  if (rank == 0 || rank > most_dimensions || map.box.size() != rank || map.strides.size() != rank - 1) {
    fail("a tensor map has 1 to 5 dims, as many box sizes and one stride fewer, got {}, {} and {}", rank,
         map.box.size(), map.strides.size());
  }
  // With one dimension there is no stride, and the driver still refuses a null pointer.
  const uint64_t* strides = rank == 1 ? map.dims.data() : map.strides.data();
  constexpr int not_interleaved = 0;
  constexpr int zeros_out_of_bounds = 0;
  check(driver().encode_tensor_map(&encoded, tensor_map_type(map.element), rank, address, map.dims.data(),
                                   strides, map.box.data(), every_element, not_interleaved,
                                   size_code(map.swizzle_bytes, 32), size_code(map.l2_promotion_bytes, 64),
                                   zeros_out_of_bounds),
        "encode a tensor map");
}

}  // namespace warploom::runtime
