// Runs a chain of local normalizers in one pass, from a table of what it does to each character.
// Only neighbours that may act on each other go through the chain itself.
#include <array>
#include <atomic>
#include <bitset>

#include "normalize/normalizer.hpp"
#include "text/byte_masks.hpp"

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
      const Entry& entry = ascii.entries[byte];
      const bool is_plain = entry.size == 1 && entry.bytes[0] < 0x80 && !entry.back;
      plain_[byte] = is_plain ? entry.bytes[0] : kNotPlain;
    }
    std::fill(plain_.begin() + 0x80, plain_.end(), kNotPlain);
    keeps_ascii_ = ascii.is_inert.all();
  }

  ~Fused() override {
    for (const auto& page : pages_) delete page.load();
  }

  Text normalize(const Text& text, Buffer& out, Scratch& scratch) const override {
    const std::size_t same = keeps_ascii_ && !text.spans ? unchanged_size(text, scratch) : 0;
    if (same == text.size) return text;
    out.append(text.slice(0, same));
    for (const Byte* at = text.data + same; at < text.end();) {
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
  static constexpr char32_t kPageSize = 1 << kPageBits;
  struct Page {
    std::array<Entry, kPageSize> entries;
    std::bitset<kPageSize> is_inert;  // it stays as it is, and does not reach back
  };

  const Page& page_of(char32_t point, Scratch& scratch) const {
    const Page* page = pages_[point >> kPageBits].load(std::memory_order_acquire);
    if (!page) [[unlikely]]
      page = fill_page(point >> kPageBits, scratch);
    return *page;
  }
  const Entry& entry_of(char32_t point, Scratch& scratch) const {
    return page_of(point, scratch).entries[point % kPageSize];
  }

  // How much of the start surely stays as it is. Most text is in NFC already, and is not copied.
  std::size_t unchanged_size(Text text, Scratch& scratch) const {
    std::size_t size = text.size;
    with_masks([&]<class Masks>(Masks) {
      for (std::size_t base = 0; base < text.size; base += 64, scratch.pace.step(64)) {
        Mask leads = Masks::between(text.data + base, 0xC0, 0xFE) & low_bits(text.size - base);
        for (; leads; leads &= leads - 1) {
          const Byte* const at = text.data + base + std::countr_zero(leads);
          const char32_t point = char_at(at);
          if (page_of(point, scratch).is_inert[point % kPageSize]) continue;
          size = at == text.data ? 0 : previous_char(at) - text.data;
          return;
        }
      }
    });
    return size;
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
    for (char32_t low = 0; low < kPageSize; ++low) {
      const char32_t point = index << kPageBits | low;
      const Entry& entry = page->entries[low] = compute(point, scratch);
      Byte own[4];
      const auto size = put_char(own, point) - own;
      page->is_inert[low] =
          !entry.back && entry.size == size && !std::memcmp(entry.bytes, own, size);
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
  bool keeps_ascii_;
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
