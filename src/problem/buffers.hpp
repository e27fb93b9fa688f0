#pragma once

#include <string>
#include <vector>

#include "problem/matrix.hpp"
#include "warploom/operands.hpp"

namespace warploom {

/// One of the arrays that a launch is given, as a batch of matrices. A size is 1 along what it broadcasts
/// over.
struct ProblemBuffer {
  std::string name;
  Matrix matrix;
  bool is_output = false;
};

/// The order of a problem's buffers: these three, then the epilogue's inputs, then its outputs.
enum BufferIndex : uint8_t { buffer_a, buffer_b, buffer_d, first_extra_buffer };

/// Throws an InputError for an array of the wrong rank, or an output of the wrong shape.
std::vector<ProblemBuffer> buffers_of(const Problem& problem);

inline const void* address_of(const Operands& operands, size_t buffer) {
  if (buffer < first_extra_buffer)
    return buffer == buffer_a ? operands.a : buffer == buffer_b ? operands.b : operands.d;
  const size_t extra = buffer - first_extra_buffer;
  return extra < operands.inputs.size() ? operands.inputs[extra]
                                        : operands.outputs[extra - operands.inputs.size()];
}

/// Gives each of `buffers` the address that `locate` returns for its index.
template <typename Locate>
Operands operands_at(const std::vector<ProblemBuffer>& buffers, Locate&& locate) {
  Operands operands{locate(buffer_a), locate(buffer_b), locate(buffer_d)};
  for (size_t index = first_extra_buffer; index < buffers.size(); ++index) {
    buffers[index].is_output ? operands.outputs.push_back(locate(index))
                             : operands.inputs.push_back(locate(index));
  }
  return operands;
}

/// "[4, 8]".
std::string describe_shape(const std::vector<int64_t>& shape);

}  // namespace warploom
