// Text on its way through the stages. Python twin: stages/aligned.py.
#pragma once
#include <algorithm>
#include <cstdint>
#include <functional>
#include <string_view>

#include "support/array.hpp"
#include "text/utf8.hpp"

namespace tokkit {

using Id = std::uint32_t;
inline constexpr Id kNoId = ~Id{0};

// A half-open range of code points in the input.
struct Span {
  std::uint32_t start, end;
};

// A half-open range of bytes in a Text.
struct Range {
  std::size_t begin, end;
};

// This many bytes past the end of any Text may be read. They hold anything.
inline constexpr std::size_t kPadding = 128;

// A view of valid UTF-8.
struct Text {
  const Byte* data = nullptr;
  std::size_t size = 0;
  // What each byte stands for, or null when only ids are wanted.
  const Span* spans = nullptr;
  // Whether this begins the input. Once a stage has rewritten the text, only `spans` can tell.
  bool at_start = false;

  const Byte* end() const { return data + size; }
  std::string_view view() const { return {reinterpret_cast<const char*>(data), size}; }
  Text slice(std::size_t begin, std::size_t end) const {
    return {data + begin, end - begin, spans ? spans + begin : nullptr, at_start && begin == 0};
  }
  Text operator[](Range range) const { return slice(range.begin, range.end); }

  // The input range that these bytes stand for. The text has spans and is not empty.
  Span span(std::size_t begin, std::size_t end) const {
    if (begin < end) return {spans[begin].start, spans[end - 1].end};
    const std::uint32_t position = begin < size ? spans[begin].start : spans[size - 1].end;
    return {position, position};
  }
  // The span that text inserted at `at` takes; anything if there are no spans.
  Span span_before(std::size_t at) const {
    return !spans ? Span{} : at ? spans[at - 1] : span(0, 0);
  }
  Span span_at(std::size_t at) const { return spans ? spans[at] : Span{}; }
};

// A Text being written.
struct Buffer {
  Array<Byte> bytes;
  Array<Span> spans;
  bool aligned = false;

  void start(bool with_spans) {
    bytes.clear();
    spans.clear();
    aligned = with_spans;
  }
  void append(Text text) {
    bytes.append(text.data, text.size);
    if (aligned) spans.append(text.spans, text.size);
  }
  void append(std::string_view text, Span span) {
    bytes.append(bytes_of(text), text.size());
    cover(span);
  }
  void append(char32_t point, Span span) {
    bytes.end_at(put_char(bytes.room(4), point));
    cover(span);
  }
  // Gives `span` to the bytes that have none yet.
  void cover(Span span) {
    if (!aligned) return;
    const std::size_t count = bytes.size() - spans.size();
    spans.end_at(std::fill_n(spans.room(count), count, span));
  }
  bool holds(Text text) const {
    const std::less_equal<const Byte*> in_order;
    return in_order(bytes.begin(), text.data) && in_order(text.data, bytes.end());
  }
  void release_if_huge() { bytes.release_if_huge(), spans.release_if_huge(); }
  // Valid until the next write.
  Text text() {
    bytes.room(kPadding);
    return {bytes.data(), bytes.size(), aligned ? spans.data() : nullptr};
  }
};

}  // namespace tokkit
