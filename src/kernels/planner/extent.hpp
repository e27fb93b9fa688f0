#pragma once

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

  static Extent of(const Job& job, int64_t parts) {
    return {job.m(), job.n(), job.k(), job.epilogue.batch / job.parts, parts, job.a.batch, job.b[0].batch};
  }
  int64_t tiles(const MatmulConfig& config) const {
    return Scheduler::cluster_tiles(config, m, n) * batch * parts;
  }
};

}  // namespace warploom::kernels
