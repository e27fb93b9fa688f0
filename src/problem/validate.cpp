#include "problem/validate.hpp"

#include <algorithm>
#include <cmath>

#include "formats/element.hpp"
#include "problem/program.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"

namespace warploom {
namespace {

void validate_size(const char* dimension, int64_t size) {
  if (size < 0) fail("{} cannot be negative, got {}", dimension, size);
  if (size > largest_size) fail<LimitError>("{} can be at most {}, got {}", dimension, largest_size, size);
}

std::string describe_layout(const Matrix& matrix) {
  const MatrixFormat& format = matrix.format;
  if (matrix.batch == 1) {
    return fmt::format("{} x {} with strides of {} and {}", matrix.rows, matrix.columns, format.row_stride,
                       format.column_stride);
  }
  return fmt::format("{} x {} x {} with strides of {}, {} and {}", matrix.batch, matrix.rows, matrix.columns,
                     format.batch_stride, format.row_stride, format.column_stride);
}

void validate_buffer(const ProblemBuffer& buffer, bool is_extra) {
  const Matrix& matrix = buffer.matrix;
  const MatrixFormat& format = matrix.format;
  const Element element = format.element;
  if (static_cast<size_t>(element) >= element_table().size()) {
    fail("{}'s format is no Element: it has the number {}", buffer.name, static_cast<int>(element));
  }
  if (is_extra && element != Element::f32 && element != Element::f16 && element != Element::bf16) {
    fail<LimitError>("an epilogue's arrays are f32, f16 or bf16, and {} is {}", buffer.name, name(element));
  }
  if (bits(element) % 8 != 0) {
    fail<LimitError>("{} is {}, and formats narrower than a byte have no kernel", buffer.name, name(element));
  }
  const int size = bytes(element);
  if (!is_power_of_two(format.alignment) || format.alignment < size) {
    fail("{}'s alignment must be a power of two, and at least the {} bytes of one {}, got {}", buffer.name,
         size, name(element), format.alignment);
  }
  // In doubles, since the integers could overflow.
  const auto reach = [size](int64_t count, int64_t stride) {
    return static_cast<double>(std::max<int64_t>(count - 1, 1)) * std::abs(static_cast<double>(stride)) *
           size;
  };
  if (reach(matrix.rows, format.row_stride) + reach(matrix.columns, format.column_stride) +
          reach(matrix.batch, format.batch_stride) >
      largest_footprint_bytes) {
    fail<LimitError>("a matrix can span at most 2^48 bytes, but {} is {}", buffer.name,
                     describe_layout(matrix));
  }
  if (buffer.is_output && matrix.overlaps_itself()) {
    fail("the output{} overlaps itself: it is {}", is_extra ? " " + buffer.name : "",
         describe_layout(matrix));
  }
}

void validate_names(const Problem& problem) {
  if (problem.inputs.size() > most_epilogue_inputs || problem.outputs.size() > most_epilogue_outputs ||
      problem.scalars.size() > most_epilogue_scalars) {
    fail<LimitError>(
        "an epilogue has at most {} inputs, {} outputs beside D and {} scalars, got {}, {} and {}",
        most_epilogue_inputs, most_epilogue_outputs, most_epilogue_scalars, problem.inputs.size(),
        problem.outputs.size(), problem.scalars.size());
  }
  std::vector<std::string> names = problem.scalars;
  for (const ArrayFormat& array : problem.inputs) names.push_back(array.name);
  for (const std::string& operand : names) {
    if (std::ranges::count(problem.epilogue.operand_names(), operand) == 0)
      fail("the epilogue does not read the operand '{}'", operand);
  }
  for (const ArrayFormat& array : problem.outputs) names.push_back(array.name);
  for (const std::string& operand : names) {
    if (std::ranges::count(names, operand) > 1)
      fail("two of the epilogue's operands are called '{}'", operand);
  }
}

}  // namespace

void validate(const Problem& problem) {
  validate_size("M", problem.m);
  validate_size("N", problem.n);
  validate_size("K", problem.k);
  validate_size("the batch", problem.batch);
  const std::vector<ProblemBuffer> buffers = buffers_of(problem);
  for (size_t index = 0; index < buffers.size(); ++index)
    validate_buffer(buffers[index], index >= first_extra_buffer);
  // Binding the epilogue comes first, so that a misspelt name gets its caret.
  if (problem.epilogue) program_of(problem);
  validate_names(problem);
}

OperandRules::OperandRules(const Problem& problem, int64_t workspace_bytes, bool needs_alignment)
    : inputs_(problem.inputs.size()), outputs_(problem.outputs.size()), scalars_(problem.scalars.size()) {
  for (ProblemBuffer& buffer : buffers_of(problem)) {
    if (!needs_alignment) buffer.matrix.format.alignment = 1;
    rules_.push_back({std::move(buffer)});
  }
  rules_.push_back(
      {{"the workspace", {1, workspace_bytes, {.element = Element::u8, .alignment = 256}}, true}});
}

const void* OperandRules::address(const Operands& operands, size_t index) const {
  return index + 1 == rules_.size() ? operands.workspace : address_of(operands, index);
}

void OperandRules::check(const Operands& operands) const {
  if (operands.inputs.size() != inputs_ || operands.outputs.size() != outputs_ ||
      operands.scalars.size() != scalars_) {
    fail("the epilogue takes {} inputs, {} outputs and {} scalars, got {}, {} and {}", inputs_, outputs_,
         scalars_, operands.inputs.size(), operands.outputs.size(), operands.scalars.size());
  }
  for (size_t index = 0; index < rules_.size(); ++index) {
    const Rule& rule = rules_[index];
    if (rule.footprint.bytes == 0) continue;
    const void* at = address(operands, index);
    const int alignment = rule.matrix.format.alignment;
    if (at == nullptr || (reinterpret_cast<uintptr_t>(at) & (alignment - 1)) != 0) {
      if (index + 1 == rules_.size()) {
        fail("this matmul needs a workspace of {} bytes at a multiple of 256, got the address {}",
             rule.footprint.bytes, at);
      }
      if (at == nullptr) fail("{}'s address is null", rule.name);
      fail("the problem says that {} is aligned to {} bytes, but its address is {}", rule.name, alignment,
           at);
    }
    for (size_t earlier = 0; earlier < index; ++earlier) {
      if (rule.is_output) {
        check_apart(operands, index, earlier);
      } else if (rules_[earlier].is_output) {
        check_apart(operands, earlier, index);
      }
    }
  }
}

void OperandRules::check_apart(const Operands& operands, size_t output, size_t other) const {
  const Rule& written = rules_[output];
  const Rule& rule = rules_[other];
  const void* written_at = address(operands, output);
  const void* at = address(operands, other);
  const int64_t gap = reinterpret_cast<intptr_t>(at) + rule.footprint.first_byte -
                      (reinterpret_cast<intptr_t>(written_at) + written.footprint.first_byte);
  if (gap >= written.footprint.bytes || -gap >= rule.footprint.bytes) return;
  // A thread reads an element of the epilogue's inputs before it writes the same element of an output.
  const bool is_epilogue_input = other >= first_extra_buffer && !rule.is_output;
  if (is_epilogue_input && written_at == at && same_layout(written.matrix, rule.matrix)) return;
  if (!overlap(written.matrix, written_at, rule.matrix, at)) return;
  if (output + 1 == rules_.size()) fail("the workspace overlaps {}", rule.name);
  fail("the output{} overlaps the {} {}{}", output == buffer_d ? "" : " " + written.name,
       rule.is_output ? "output" : "input", rule.name,
       is_epilogue_input ? ", and is not exactly the same array" : "");
}

}  // namespace warploom
