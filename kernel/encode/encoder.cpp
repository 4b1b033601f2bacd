#include "encode/encoder.hpp"

#include "encode/word_queue.hpp"

namespace tokkit {
namespace {

// Puts the template around what `write_text` appends to `out`.
template <class Item, class Write>
void apply_template(std::span<const Id> parts, Array<Item>& out, Write write_text) {
  auto part = parts.begin();
  for (; part != parts.end() && *part != kNoId; ++part) out.push(Item{*part});
  const std::size_t start = out.size();
  write_text();
  if (part == parts.end()) return out.resize(start);
  const std::size_t count = out.size() - start;
  while (++part != parts.end()) {
    if (*part != kNoId) {
      out.push(Item{*part});
    } else {
      out.room(count);
      out.append(out.data() + start, count);
    }
  }
}

void prefetch_start(const Input& input) {
  constexpr std::size_t kCacheLine = 64, kMostBytes = 1024;
  const std::size_t last = input.length << (input.width >= Input::Width::kTwo);
  for (std::size_t at = 0; at <= std::min(last, kMostBytes); at += kCacheLine) {
    prefetch(static_cast<const Byte*>(input.data) + at);
  }
}

bool is_trimmed(const Byte* at) { return char_at(at) == U'\u0120' || is_whitespace(char_at(at)); }

Span trim(Span span, std::string_view spelling, bool keeps_one_space) {
  const Byte *const begin = bytes_of(spelling), *const end = begin + spelling.size();
  std::uint32_t leading = 0, trailing = 0;
  for (const Byte* at = begin; at < end && is_trimmed(at); at += char_size(*at)) ++leading;
  for (const Byte* at = end; at > begin && is_trimmed(at = previous_char(at));) ++trailing;
  if (!keeps_one_space || leading != 1) span.start = std::min(span.start + leading, span.end);
  if (trailing <= span.end) span.end = std::max(span.end - trailing, span.start);
  return span;
}

}  // namespace

class Encoder::TokenSink final : public PipelineSink {
 public:
  TokenSink(const Encoder& encoder, Array<Token>& tokens, Scratch& scratch,
            std::vector<Origin>* origins = nullptr, RecentWords* recent = nullptr)
      : encoder_(encoder), tokens_(tokens), scratch_(scratch), origins_(origins), recent_(recent) {}

  void take_added(Id id, Text text) override {
    add(id, text.span(0, text.size), text.view());
    if (origins_) origins_->back().typed = text.view();
    ++word_;
  }

  void take_words(Text text, Words words) override {
    if (!encoder_.spelling_) return tokenize(text, words);
    for_each_block(*encoder_.spelling_, text, words, scratch_,
                   [&](Text text, Words words) { tokenize(text, words); });
  }

 private:
  void tokenize(Text text, Words words) {
    const Pieces* const pieces = encoder_.template_.trimmed.get();
    for (const Range range : words) {
      const Text word = text[range];
      matches_.clear();
      recent_ ? recent_->tokenize(*encoder_.model_, word, matches_, scratch_)
              : encoder_.model_->tokenize(word, matches_, scratch_);
      for (const auto [id, begin, end] : matches_) {
        const bool by_piece = pieces && id < pieces->size() && id != encoder_.template_.unknown_run;
        add(id, word.span(begin, end),
            by_piece ? (*pieces)[id] : word.slice(begin, std::max(begin, end)).view());
        if (origins_ && id == encoder_.template_.unknown_run) {
          origins_->back().typed = word.slice(begin, end).view();
        }
      }
      ++word_;
    }
  }

  void add(Id id, Span span, std::string_view spelling) {
    if (origins_) origins_->push_back({word_, span, {}});
    if (encoder_.template_.trimmed) {
      const bool is_first = std::exchange(is_first_, false) || span.start == 0;
      span = trim(span, spelling, is_first && encoder_.template_.keep_prefix_space);
    }
    tokens_.push({id, span});
  }

  const Encoder& encoder_;
  Array<Token>& tokens_;
  Scratch& scratch_;
  std::vector<Origin>* origins_;
  RecentWords* recent_;
  Array<Match> matches_;
  std::uint32_t word_ = 0;
  bool is_first_ = true;
};

Encoder::Encoder(std::shared_ptr<Pipeline> pipeline, bool spelled, ModelPtr model, Template layout)
    : pipeline_(std::move(pipeline)),
      spelling_(spelled ? make_byte_level() : nullptr),
      model_(std::move(model)),
      template_(std::move(layout)) {}

void Encoder::encode(std::span<const Input> inputs, bool with_template, Array<Id>& ids,
                     std::int64_t* starts, Worker& worker) const {
  static constexpr Id kPlain[] = {kNoId};
  const std::span<const Id> parts =
      with_template ? std::span(template_.single) : std::span<const Id>(kPlain);
  const auto own = std::ranges::find(parts, kNoId);
  const bool has_text_once = !with_template || holds_text_once();
  WordQueue queue(*model_, spelling_ != nullptr, ids, starts, worker);
  const auto write = [&](const Input& text) { pipeline_->run(text, false, queue, worker.scratch); };
  const auto write_final = [&](const Input& text) { write(text), queue.flush(); };
  for (std::size_t row = 0; row < inputs.size(); ++row) {
    if (row + 2 < inputs.size()) prefetch_start(inputs[row + 2]);
    const Input& input = inputs[row];
    queue.mark();
    if (!has_text_once) {
      queue.flush();
      apply_template(parts, ids, [&] { write_final(input); });
      continue;
    }
    if (input.has_lead_in) {
      queue.flush();
      const std::size_t start = ids.size();
      write_final(input.slice(0, 1));
      const std::size_t dropped = ids.size() - start;
      ids.resize(start);
      write_final(input);
      if (dropped) ids.end_at(std::copy(&ids[start + dropped], ids.end(), &ids[start]));
    } else {
      for (const Id id : std::span(parts.begin(), own)) queue.take_added(id, {});
      write(input);
    }
    if (input.goes_on) continue;
    for (const Id id : std::span(own + 1, parts.end())) queue.take_added(id, {});
  }
  queue.flush();
}

void Encoder::segment(const Input& input, bool with_template, Array<Token>& tokens,
                      Worker& worker) const {
  TokenSink sink(*this, tokens, worker.scratch);
  const auto write = [&] { pipeline_->run(input, true, sink, worker.scratch); };
  with_template ? apply_template(template_.single, tokens, write) : write();
}

void Encoder::trace(const Input& input, Array<Token>& tokens, std::vector<Origin>& origins,
                    RecentWords& recent, Worker& worker) const {
  TokenSink sink(*this, tokens, worker.scratch, &origins, &recent);
  pipeline_->run(input, true, sink, worker.scratch);
}

}  // namespace tokkit
