// Runs a chain of local normalizers in one pass, from a table of what it does to each character.
// Only neighbours that may act on each other go through the chain itself.
#include <array>
#include <atomic>

#include "normalize/normalizer.hpp"
#include "support/simd.hpp"

namespace tokkit {
namespace {

struct alignas(16) Entry {
  static constexpr Byte kTooLong = 0xFF;
  Byte bytes[13];
  Byte size;
  Byte forward, back;  // a bit for each stage at which the character reaches that way
};

class Fused final : public Normalizer {
 public:
  explicit Fused(std::vector<NormalizerPtr> chain) : chain_(std::move(chain)) {
    Scratch scratch;
    const Page& ascii = *fill_page(0, scratch);
    for (Byte byte = 0; byte < 0x80; ++byte) {
      const Entry& entry = ascii[byte];
      const bool is_plain = entry.size == 1 && entry.bytes[0] < 0x80 && !entry.back;
      plain_[byte] = is_plain ? entry.bytes[0] : kNotPlain;
    }
    std::fill(plain_.begin() + 0x80, plain_.end(), kNotPlain);
  }

  ~Fused() override {
    for (const auto& page : pages_) delete page.load();
  }

  Text normalize(Text text, Buffer& out, Scratch& scratch) const override {
    for (const Byte* at = text.data; at < text.end();) {
      const Byte* from = at;
      at = text.spans ? at : copy_from_table(at, text.end(), out.bytes, scratch);
      if (at < text.end()) at = normalize_cluster(text, at, out, scratch);
      scratch.pace.step(at - from);
    }
    return out.text();
  }

 private:
  static constexpr int kPageBits = 7;
  static constexpr Byte kNotPlain = 0x80;
  using Page = std::array<Entry, 1 << kPageBits>;

  const Entry& entry_of(char32_t point, Scratch& scratch) const {
    const Page* page = pages_[point >> kPageBits].load(std::memory_order_acquire);
    if (!page) [[unlikely]]
      page = fill_page(point >> kPageBits, scratch);
    return (*page)[point & ((1 << kPageBits) - 1)];
  }

  // Stops at a place where the text may be cut: before a cluster, or after a fair stretch.
  const Byte* copy_from_table(const Byte* at, const Byte* end, Array<Byte>& bytes,
                              Scratch& scratch) const {
    constexpr std::ptrdiff_t kStretch = 4096;
    const Byte* stop = at + std::min(end - at, kStretch);
    Byte* out = bytes.room((stop - at + 1) * sizeof(Entry));
    const Byte* last = at;  // where the last character began, in the input and in the output
    Byte* last_out = out;
    Byte forward = 0;
    while (at < stop) {
      if (stop - at >= 8 && !(load<std::uint64_t>(at) & 0x8080808080808080)) {
        Byte all = 0;
        for (int i = 0; i < 8; ++i) all |= out[i] = plain_[at[i]];
        if (all < kNotPlain) {
          last = at + 7, last_out = out + 7, forward = 0xFF;
          at += 8, out += 8;
          continue;
        }
      }
      const Byte* next = at;
      const Entry& entry = entry_of(next_char(next), scratch);
      if ((entry.back & forward) || entry.size == Entry::kTooLong) break;
      last = at, last_out = out, forward = entry.forward;
      std::memcpy(out, &entry, sizeof entry);
      at = next, out += entry.size;
    }
    bytes.end_at(at == end ? out : last_out);
    return at == end ? at : last;
  }

  // Normalizes one character with all that cling to it, and returns their end.
  const Byte* normalize_cluster(Text text, const Byte* begin, Buffer& out, Scratch& scratch) const {
    const Byte* end = begin;
    const Entry& first = entry_of(next_char(end), scratch);
    bool is_alone = first.size != Entry::kTooLong;
    for (Byte forward = first.forward; forward && end < text.end(); is_alone = false) {
      const Byte* next = end;
      const Entry& entry = entry_of(next_char(next), scratch);
      if (!(entry.back & forward)) break;
      forward = entry.forward, end = next;
    }
    if (is_alone) {
      std::memcpy(out.bytes.room(sizeof first), &first, sizeof first);
      out.bytes.resize(out.bytes.size() + first.size);
      out.cover(text.span_at(begin - text.data));
    } else {
      const auto one = scratch.buffers.borrow(), other = scratch.buffers.borrow();
      const Text cluster = text.slice(begin - text.data, end - text.data);
      out.append(normalize_all(chain_, cluster, *one, *other, scratch));
    }
    return end;
  }

  // Threads that race here compute the same page, and one copy is kept.
  TOKKIT_NOINLINE const Page* fill_page(char32_t index, Scratch& scratch) const {
    auto page = std::make_unique<Page>();
    for (char32_t low = 0; low < page->size(); ++low) {
      (*page)[low] = compute(index << kPageBits | low, scratch);
    }
    const Page* kept = nullptr;
    return pages_[index].compare_exchange_strong(kept, page.get()) ? page.release() : kept;
  }

  Entry compute(char32_t point, Scratch& scratch) const {
    const auto one = scratch.buffers.borrow(), other = scratch.buffers.borrow();
    Buffer *used = &*one, *free = &*other;
    used->start(false);
    used->append(point, {});
    Entry entry{};
    int stage = 0;
    for (const NormalizerPtr& normalizer : chain_) {
      const auto& local = static_cast<const LocalNormalizer&>(*normalizer);
      const Text text = used->text();
      if (!local.is_per_character()) {
        // A character that has vanished lets its neighbours meet.
        const Byte bit = static_cast<Byte>(1 << stage++ % 8);
        if (!text.size || local.reaches_back(char_at(text.data))) entry.back |= bit;
        if (!text.size || local.reaches_forward(char_at(previous_char(text.end())))) {
          entry.forward |= bit;
        }
      }
      free->start(false);
      local.normalize(text, *free, scratch);
      std::swap(used, free);
    }
    const Text text = used->text();
    entry.size = text.size <= sizeof entry.bytes ? static_cast<Byte>(text.size) : Entry::kTooLong;
    if (entry.size != Entry::kTooLong) std::memcpy(entry.bytes, text.data, text.size);
    return entry;
  }

  std::vector<NormalizerPtr> chain_;
  std::array<Byte, 256> plain_;  // for ASCII that becomes one ASCII character, whatever precedes
  mutable std::array<std::atomic<const Page*>, (kCodePoints >> kPageBits)> pages_{};
};

}  // namespace

std::vector<NormalizerPtr> fuse_local(const std::vector<NormalizerPtr>& normalizers) {
  const auto is_local = [](const NormalizerPtr& normalizer) {
    return dynamic_cast<const LocalNormalizer*>(normalizer.get()) != nullptr;
  };
  std::vector<NormalizerPtr> fused;
  for (auto at = normalizers.begin(); at != normalizers.end();) {
    const auto end = std::find_if_not(at, normalizers.end(), is_local);
    if (end == at) {
      fused.push_back(*at++);
    } else {
      fused.push_back(std::make_shared<Fused>(std::vector(at, end)));
      at = end;
    }
  }
  return fused;
}

}  // namespace tokkit
