// Which vector instructions may be used. Every loop that uses them has a portable form.
#pragma once
#include <atomic>

#if defined(__x86_64__) && defined(__GNUC__)
#define TOKKIT_X86
#define TOKKIT_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,lzcnt")))
#define TOKKIT_VECTORS TOKKIT_AVX2
#elif defined(__aarch64__) && defined(__GNUC__)
#define TOKKIT_NEON
#define TOKKIT_VECTORS
#endif

#ifdef __GNUC__
#define TOKKIT_INLINE inline __attribute__((always_inline))
#define TOKKIT_NOINLINE __attribute__((noinline))
#else
#define TOKKIT_INLINE inline
#define TOKKIT_NOINLINE
#endif

namespace tokkit {

// AVX2 on x86-64, or NEON, which every 64-bit ARM chip has.
inline bool cpu_has_vectors() {
#ifdef TOKKIT_X86
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#elif defined(TOKKIT_NEON)
  return true;
#else
  return false;
#endif
}

// Only tests change this, to run the portable loops.
inline std::atomic<bool> vectors_enabled = cpu_has_vectors();

inline bool use_vectors() { return vectors_enabled.load(std::memory_order_relaxed); }

#ifdef TOKKIT_X86
inline bool use_avx2() { return use_vectors(); }
#endif

inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

}  // namespace tokkit
