// Text to tokens. Python twin: engine/encoding.py.
#pragma once
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "encode/pipeline.hpp"
#include "encode/recent_words.hpp"
#include "model/model.hpp"

namespace tokkit {

// Python twin: stages/template.py.
struct Template {
  // kNoId stands for the text's own tokens.
  std::vector<Id> single;
  // Every id's piece, if the spaces at its ends are to be left out of its span.
  std::shared_ptr<Pieces> trimmed;
  bool keep_prefix_space;
  // An id that is trimmed by the text that it stands for, not by its piece.
  Id unknown_run;
};

struct Token {
  Id id;
  Span span{};
};

// Where a token comes from. Python twin: Encoder.words in engine/encoding.py.
struct Origin {
  std::uint32_t word;
  Span untrimmed;
  // The text that an added token or an unknown run stands for. Empty for any other token.
  std::string typed;
};

// The ids of all texts, and where each text's begin, followed by their number.
struct Flat {
  Array<Id> ids;
  Array<std::int64_t> starts;
};

// Threads may share one, each with its own Worker.
class Encoder {
 public:
  // `spelled` stands for a ByteLevel splitter at the end of `pipeline`.
  Encoder(std::shared_ptr<Pipeline> pipeline, bool spelled, ModelPtr model, Template layout);

  // Each of these appends to what it is given. `starts` gets where each text's ids begin.
  void encode(std::span<const Input> inputs, bool with_template, Array<Id>& ids,
              std::int64_t* starts, Worker& worker) const;
  void segment(const Input& input, bool with_template, Array<Token>& tokens, Worker& worker) const;
  void trace(const Input& input, Array<Token>& tokens, std::vector<Origin>& origins,
             RecentWords& recent, Worker& worker) const;

  // If not, the template cannot go around a text that is in parts.
  bool holds_text_once() const { return std::ranges::count(template_.single, kNoId) == 1; }

  // Runs on as many threads as there are workers. The parts of a text make one row.
  Flat encode_all(std::span<const Input> inputs, std::span<const std::size_t> tasks,
                  bool with_template, std::span<Worker* const> workers, const Poll& poll) const;

 private:
  class TokenSink;

  std::shared_ptr<Pipeline> pipeline_;
  SplitterPtr spelling_;
  ModelPtr model_;
  Template template_;
};

}  // namespace tokkit
