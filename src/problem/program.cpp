#include "problem/program.hpp"

namespace warploom {

Program program_of(const Problem& problem) {
  return {.steps = {{}}, .outputs = {{.view = {.format = problem.d}}}};
}

}  // namespace warploom
