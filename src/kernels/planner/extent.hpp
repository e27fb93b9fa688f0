#pragma once

#include <numeric>

#include "kernels/matmul.hpp"

namespace warploom::kernels {

/// A job's sizes, with K in that many parts.
struct Extent {
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t batch;
  int64_t parts;
  int64_t a_batch;  ///< One, if the operand is broadcast.
  int64_t b_batch;
  // What divides the bytes from line to line, up to a cache line.
  int a_pitch;
  int b_pitch;
  int d_pitch;

  static Extent of(const Job& job) {
    const auto pitch = [](const BufferMatrix& matrix) {
      const MatrixFormat& format = matrix.format;
      const int64_t stride = matrix.has_nearer_rows() ? format.column_stride : format.row_stride;
      return static_cast<int>(std::gcd(stride * bits(format.element) / 8, 128));
    };
    return {job.m(),         job.n(),
            job.k(),         job.epilogue.batch / job.parts,
            job.parts,       job.a.batch,
            job.b[0].batch,  pitch(job.a),
            pitch(job.b[0]), pitch(job.epilogue.outputs[0].matrix)};
  }
  Extent in_parts(int64_t count) const {
    Extent result = *this;
    result.parts = count;
    return result;
  }
  int64_t tiles(const MatmulConfig& config) const {
    return Scheduler::cluster_tiles(config, m, n) * batch * parts;
  }
};

}  // namespace warploom::kernels
