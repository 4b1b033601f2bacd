// Word counting and the trainers that merge pairs. tokkit/training/ calls these.
#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "bindings/python.hpp"
#include "text/byte_alphabet.hpp"
#include "train/merge_learner.hpp"
#include "train/units.hpp"
#include "train/word_counter.hpp"
#include "train/wordpiece_losses.hpp"

namespace tokkit {
namespace {

using namespace train;
using WithoutGil = nb::call_guard<GilReleased>;

// Texts from an iterator, until they hold `characters` or one is not a str.
nb::list take_texts(nb::iterator texts, std::size_t characters) {
  constexpr std::size_t kCostOfAText = 16;
  nb::list batch;
  for (std::size_t taken = 0; taken < characters;) {
    const nb::object text = nb::steal(PyIter_Next(texts.ptr()));
    if (!text.is_valid()) break;
    batch.append(text);
    if (!PyUnicode_Check(text.ptr())) break;
    taken += PyUnicode_GET_LENGTH(text.ptr()) + kCostOfAText;
  }
  if (PyErr_Occurred()) throw nb::python_error();
  return batch;
}

void fill_table(WordTable* self, const nb::dict& counts, bool byte_level) {
  WordTable table(byte_level);
  for (const auto [word, count] : counts) {
    const auto encoded = own<nb::bytes>(PyUnicode_AsUTF8String(word.ptr()));
    std::optional<std::string> text = std::string(encoded.c_str(), encoded.size());
    if (byte_level) text = spelled_bytes(*text);
    if (!text || text->empty()) throw nb::value_error("a word is empty, or spells no bytes");
    table.append(*text, nb::cast<Count>(count));
  }
  new (self) WordTable(std::move(table));
}

nb::dict table_as_dict(const WordTable& table) {
  nb::dict counts;
  Buffer spelled;
  for (std::size_t index = 0; index < table.size(); ++index) {
    std::string_view word = table.word(index);
    if (table.byte_level()) {
      spelled.start(false);
      Pace pace;
      spell_bytes({bytes_of(word), word.size()}, spelled, pace);
      word = spelled.text().view();
    }
    counts[to_str(word)] = table.count(index);
    if (PyErr_CheckSignals() < 0) throw nb::python_error();
  }
  return counts;
}

// The count of the word that `rank` others precede, commonest first; 0 if there is none.
Count count_of_rank(const WordTable& table, std::size_t rank) {
  if (rank >= table.size()) return 0;
  std::vector<Count> counts(table.size());
  for (std::size_t index = 0; index < table.size(); ++index) counts[index] = table.count(index);
  std::ranges::nth_element(counts, counts.begin() + rank, std::greater());
  return counts[rank];
}

// Counts a batch while this thread calls `read_next`. Returns the batch's bytes, and what was read.
std::pair<Count, nb::object> add_batch(WordCounter& counter, const Texts& texts,
                                       const std::vector<Count>& repeats, nb::callable read_next) {
  if (!repeats.empty() && repeats.size() != texts.inputs().size()) {
    throw nb::value_error("each text needs a count");
  }
  if (counter.threads() == 1) {
    Count bytes = 0;
    {
      const GilReleased unlocked;
      bytes = counter.add(texts.inputs(), repeats, SignalPoll());
    }
    return {bytes, call_python(read_next)};
  }
  std::atomic<bool> abandoned = false;
  auto counted = std::async(std::launch::async, [&] {
    return counter.add(texts.inputs(), repeats, [&] {
      if (abandoned) throw std::runtime_error("abandoned");
    });
  });
  try {
    nb::object next = call_python(read_next);
    {
      const GilReleased unlocked;
      SignalPoll poll;
      while (counted.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) poll();
    }
    return {counted.get(), std::move(next)};
  } catch (...) {
    abandoned = true;  // `counted` waits for its thread as it is destroyed
    throw;
  }
}

auto add_texts(WordCounter& counter, nb::handle batch, const std::vector<Count>& repeats,
               nb::callable read_next) {
  return add_batch(counter, Texts(batch), repeats, read_next);
}

// Returns the number of texts first.
auto add_buffers(WordCounter& counter, nb::handle buffers, nb::callable read_next) {
  const Texts texts(Texts::InBuffers(), buffers);
  const auto [bytes, next] = add_batch(counter, texts, {}, read_next);
  return std::tuple(texts.inputs().size(), bytes, next);
}

void bind_counting(nb::module_& module) {
  nb::class_<WordTable>(module, "WordTable")
      .def("__init__", fill_table)
      .def("__len__", &WordTable::size)
      .def("bytes", &WordTable::bytes)
      .def("count_of_rank", count_of_rank, WithoutGil())
      .def("as_dict", table_as_dict)
      .def("places", count_places, WithoutGil());

  module.def("take_texts", take_texts);
  nb::class_<WordCounter>(module, "WordCounter")
      .def(nb::init<const Pipeline&, bool, std::size_t>(), nb::keep_alive<1, 2>())
      .def("batch_characters", &WordCounter::batch_characters)
      .def("added_tokens", &WordCounter::added_tokens)
      .def("take", &WordCounter::take)
      .def("add", add_texts)
      .def("add_buffers", add_buffers);
}

TieBreak tie_break_named(const std::string& name) {
  if (name == "lowest_id") return TieBreak::kLowestId;
  if (name == "first_seen") return TieBreak::kFirstSeen;
  if (name == "sentencepiece") return TieBreak::kSentencepiece;
  if (name == "subword_nmt") return TieBreak::kSubwordNmt;
  throw nb::value_error("unknown tie_break");
}

// `task` is a MergeTask. Each of `spellings` is a unit with its symbol at each Place, or -1.
void start_learner(MergeLearner* self, const WordTable& words, nb::handle task,
                   const std::vector<std::int32_t>& groups,
                   const std::vector<std::pair<std::uint32_t, std::array<int, 4>>>& spellings,
                   int end_of_word, std::uint32_t max_length, Count min_frequency,
                   std::vector<std::pair<SymbolId, SymbolId>> earlier, std::size_t max_words) {
  Alphabet alphabet;
  for (std::string& text : nb::cast<std::vector<std::string>>(task.attr("alphabet"))) {
    alphabet.symbols.push_back({std::move(text), groups.at(alphabet.symbols.size())});
  }
  auto symbol = [&](int id) {
    if (id >= static_cast<int>(alphabet.symbols.size())) throw nb::value_error("unknown symbol");
    return id < 0 ? kNoSymbol : static_cast<SymbolId>(id);
  };
  for (const auto& [unit, ids] : spellings) {
    if (unit > 0x10FFFF) throw nb::value_error("not a character");
    alphabet.spellings.push_back(
        {unit, {symbol(ids[0]), symbol(ids[1]), symbol(ids[2]), symbol(ids[3])}});
  }
  alphabet.end_of_word = symbol(end_of_word);
  alphabet.max_length = max_length;

  MergeRules rules;
  for (const nb::handle piece : task.attr("reserved")) {
    rules.reserved.insert(nb::cast<std::string>(piece));
  }
  rules.prefix = nb::cast<std::string>(task.attr("prefix"));
  rules.suffix = nb::cast<std::string>(task.attr("suffix"));
  for (std::size_t made = alphabet.symbols.size(); const auto& [left, right] : earlier) {
    if (std::max(left, right) >= made++) throw nb::value_error("unknown symbol");
  }
  rules.earlier = std::move(earlier);
  for_each_unit(nb::cast<std::string>(task.attr("spaces")), false,
                [&](char32_t space, Place) { rules.spaces += space; });
  rules.max_words = max_words;
  rules.min_frequency = min_frequency;
  rules.tie_break = tie_break_named(nb::cast<std::string>(task.attr("tie_break")));
  rules.by_likelihood = nb::cast<std::string>(task.attr("score")) == "likelihood";

  const GilReleased unlocked;
  new (self) MergeLearner(words, alphabet, std::move(rules), SignalPoll());
}

void bind_merging(nb::module_& module) {
  nb::class_<MergeLearner>(module, "MergeLearner")
      .def("__init__", start_learner)
      .def("learn", &MergeLearner::learn, WithoutGil())
      .def("uses", [](const MergeLearner& self) {
        std::vector<Count> uses;
        for (const Symbol& symbol : self.symbols()) uses.push_back(symbol.uses);
        return uses;
      });

  module.def(
      "wordpiece_losses",
      [](const WordTable& words, const std::vector<std::string>& pieces, const std::string& prefix,
         std::size_t max_word_length, std::size_t threads) {
        if (words.byte_level()) throw nb::value_error("WordPiece takes characters, not bytes");
        Losses losses =
            wordpiece_losses(words, pieces, prefix, max_word_length, threads, SignalPoll());
        return std::pair(std::move(losses.lost), losses.tokens);
      },
      WithoutGil());
}

}  // namespace

void bind_train(nb::module_& module) {
  bind_counting(module);
  bind_merging(module);
}

}  // namespace tokkit
