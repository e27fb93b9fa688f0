#include "cli/heap.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>

namespace warploom::cli {

void use_huge_pages() {
#ifdef __GLIBC__
  constexpr int huge_page = 2 << 20;
  // Address space only: a page is not had until it is touched.
  constexpr int reserve = 1 << 30;
  mallopt(M_TOP_PAD, reserve);
  mallopt(M_TRIM_THRESHOLD, INT32_MAX);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  // The first block makes the heap grow, and the second fills it up to where a huge page begins. Both stay.
  constexpr size_t more_than_is_free = 160 << 10;
  static char* volatile blocks[2];
  blocks[0] = static_cast<char*>(std::malloc(more_than_is_free));
  if (blocks[0] == nullptr) return;
  char* const end = blocks[0] + more_than_is_free;
  const size_t gap = huge_page - reinterpret_cast<uintptr_t>(end) % huge_page;
  madvise(end + gap, reserve, MADV_HUGEPAGE);
  blocks[1] = static_cast<char*>(std::malloc(gap));
#endif
}

}  // namespace warploom::cli
