#include "support/memory.hpp"

#include <cstdlib>
#include <new>

// AddressSanitizer guards only what malloc returns.
#if defined(__linux__) && !defined(TOKKIT_SANITIZE)
#define TOKKIT_MAPS_PAGES
#include <sys/mman.h>

#include <cstring>
#endif

namespace tokkit {

#ifdef TOKKIT_MAPS_PAGES
namespace {

constexpr std::size_t kHugePage = 2 << 20;

// A table of even a quarter of a page gains, as it then takes one entry of the TLB.
bool is_mapped(std::size_t size) { return size >= kHugePage / 4; }

// Maps `size` bytes, rounded up, in place of `old`, whose pages move without being copied.
void* map_pages(void* old, std::size_t old_size, std::size_t& size) {
  size = (size + kHugePage - 1) / kHugePage * kHugePage;
  void* pages =
      old ? mremap(old, old_size, size, MREMAP_MAYMOVE)
          : mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  madvise(pages, size, MADV_HUGEPAGE);
  return pages;
}

}  // namespace
#endif

Block::~Block() {
#ifdef TOKKIT_MAPS_PAGES
  if (is_mapped(size_)) {
    munmap(data_, size_);
    return;
  }
#endif
  std::free(data_);
}

Block Block::zeroed(std::size_t size) {
  Block block;
#ifdef TOKKIT_MAPS_PAGES
  if (is_mapped(size)) block.data_ = map_pages(nullptr, 0, size);
#endif
  if (!block.data_) block.data_ = std::calloc(size ? size : 1, 1);
  if (!block.data_) throw std::bad_alloc();
  block.size_ = size;
  return block;
}

void Block::grow(std::size_t size) {
  if (size <= size_) return;
#ifdef TOKKIT_MAPS_PAGES
  if (is_mapped(size)) {
    void* pages = map_pages(is_mapped(size_) ? data_ : nullptr, size_, size);
    if (!is_mapped(size_) && data_) {
      std::memcpy(pages, data_, size_);
      std::free(data_);
    }
    data_ = pages;
    size_ = size;
    return;
  }
#endif
  void* data = std::realloc(data_, size);
  if (!data) throw std::bad_alloc();
  data_ = data;
  size_ = size;
}

}  // namespace tokkit
