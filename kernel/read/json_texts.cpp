// Takes only lines that Python's json module is sure to read alike.
#include <array>

#include "read/lines.hpp"
#include "text/byte_search.hpp"

namespace tokkit {
namespace {

// Python has limits on both, far above these.
constexpr int kDeepest = 32, kMostDigits = 100;

constexpr auto kHexValues = [] {
  std::array<int, 256> values{};
  values.fill(-1);
  for (int i = 0; i < 16; ++i) values["0123456789abcdef"[i]] = values["0123456789ABCDEF"[i]] = i;
  return values;
}();

// No step takes a line feed but the last of `line`, so none runs past the end of the block.
class Parser {
 public:
  // `out` has room for as many bytes as `lines`.
  Parser(std::string_view lines, std::string_view field, Byte* out)
      : at_(bytes_of(lines)), end_(at_ + lines.size()), field_(field), out_(out) {}

  // The end of what was written, or null.
  Byte* run() {
    while (at_ < end_) {
      if (!line()) return nullptr;
    }
    return out_;
  }

 private:
  bool line() {
    line_end_ = static_cast<const Byte*>(std::memchr(at_, '\n', end_ - at_));
    int found = 0;
    if (!line_end_ || !take('{')) return false;
    do {
      if (!take('"')) return false;
      const Byte* const key_end = string();
      if (!key_end) return false;
      const bool is_field = std::equal(bytes_of(field_), bytes_of(field_) + field_.size(),
                                       static_cast<const Byte*>(out_), key_end);
      if (!take(':') || !(is_field ? !found++ && text() : value(0))) return false;
    } while (take(','));
    return found && take('}') && take('\n');
  }

  bool text() {
    if (!take('"') || !(out_ = string())) return false;
    *out_++ = kTextEnd;
    return true;
  }

  bool value(int depth) {
    if (depth > kDeepest) return false;
    if (take('"')) return string();
    const bool is_object = take('{');
    if (!is_object && !take('[')) return word("true") || word("false") || word("null") || number();
    const Byte close = is_object ? '}' : ']';
    if (take(close)) return true;
    do {
      if (is_object && !(take('"') && string() && take(':'))) return false;
      if (!value(depth + 1)) return false;
    } while (take(','));
    return take(close);
  }

  // Spells the rest of a string at `out_`, which stays. Returns its end, or null.
  Byte* string() {
    const Byte* at = at_;
    Byte* out = out_;
    while (at < line_end_) {
      if (*at == '"') return at_ = at + 1, out;
      if (*at == '\\') {
        const int point = escape(at);
        if (point < 0) return nullptr;
        out = put_char(out, point);
      } else if (end_ - at >= 64) {
        const int plain = std::countr_zero(where_either(at, '"', '\\'));
        std::memcpy(out, at, 64);
        at += plain, out += plain;
      } else {
        *out++ = *at++;
      }
    }
    return nullptr;
  }

  // The character, or a negative number for a bad escape or half of a surrogate pair.
  int escape(const Byte*& at) const {
    if (at[1] != 'u') {
      const std::size_t which = std::string_view("n\"\\/trbf").find(at[1]);
      at += 2;
      return which == std::string_view::npos ? -1 : "\n\"\\/\t\r\b\f"[which];
    }
    const int first = code_unit(at);
    if (first < 0xD800 || first > 0xDFFF) return first;
    const int second = code_unit(at);
    if (first > 0xDBFF || second < 0xDC00 || second > 0xDFFF) return -1;
    return 0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00);
  }

  int code_unit(const Byte*& at) const {
    if (line_end_ - at < 6 || at[0] != '\\' || at[1] != 'u') return -1;
    at += 6;
    return kHexValues[at[-4]] << 12 | kHexValues[at[-3]] << 8 | kHexValues[at[-2]] << 4 |
           kHexValues[at[-1]];
  }

  bool number() {
    skip('-');
    if (!skip('0') && !digits()) return false;
    if (skip('.') && !digits()) return false;
    if (!skip('e') && !skip('E')) return true;
    if (!skip('+')) skip('-');
    return digits();
  }

  bool digits() {
    const Byte* const start = at_;
    while (*at_ >= '0' && *at_ <= '9') ++at_;
    return at_ > start && at_ - start <= kMostDigits;
  }

  bool word(std::string_view word) {
    if (std::size_t(line_end_ - at_) < word.size() || std::memcmp(at_, word.data(), word.size())) {
      return false;
    }
    at_ += word.size();
    return true;
  }

  bool skip(Byte byte) { return *at_ == byte && ++at_; }

  // `skip`, after any spaces.
  bool take(Byte byte) {
    while (*at_ == ' ' || *at_ == '\t' || *at_ == '\r') ++at_;
    return skip(byte);
  }

  const Byte *at_, *end_, *line_end_ = nullptr;
  std::string_view field_;
  Byte* out_;
};

}  // namespace

bool json_texts(std::string_view lines, std::string_view field, Array<Byte>& texts) {
  const Byte* const end = Parser(lines, field, texts.room(lines.size() + 1)).run();
  if (end) texts.end_at(end);
  return end;
}

}  // namespace tokkit
