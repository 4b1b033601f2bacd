// Holds the vector loops equal to the portable ones without Python, so that it can run on an
// emulated chip. .ci/arm builds it. test_pipeline.py holds the portable loops equal to their twins.
#include <cstdio>
#include <random>

#include "split/automaton.hpp"
#include "text/byte_search.hpp"
#include "text/input.hpp"

using namespace tokkit;

namespace {

using Numbers = std::vector<std::size_t>;

class Lister final : public WordSink {
 public:
  void take_words(Text, Words words) override {
    for (const Range word : words) edges.insert(edges.end(), {word.begin, word.end});
  }
  Numbers edges;
};

std::vector<SplitterPtr> splitters() {
  const CharSet letters = {{'A', 'Z'}, {'a', 'z'}, {u'É', u'É'}, {u'é', u'é'}, {u'中', u'가'}};
  const CharSet numbers = {{'0', '9'}, {u'²', u'²'}}, spaces = {{9, 13}, {32, 32}, {0xA0, 0xA0}};
  const CharSet upper = {{'A', 'Z'}, {u'É', u'É'}, {0x301, 0x301}, {u'가', u'가'}};
  const CharSet lower = {{'a', 'z'}, {u'é', u'é'}, {0x301, 0x301}, {u'가', u'가'}};
  const CharSet han = {{u'中', u'中'}}, other = {{0, 8}, {14, 31}, {0x7F, 0x80}};
  // The runs of [a-z]. Forward, the states are: outside, inside, starting and ending.
  const AutomatonTables runs = {{0, 'a', 'z' + 1},
                                {0, 1, 0},
                                {{1, 2}, {1, 2}, {1, 2}},
                                {{0, 0, 2}, {3, 3, 1}, {3, 3, 1}, {0, 0, 2}},
                                {2, 3},
                                {3, 4},
                                {'a', 'l'}};
  return {
      make_scanner("gpt2", {letters, numbers, spaces}, {false, true, false, false}),
      make_scanner("plain", {letters, numbers, spaces}, {false, true, false, true}),
      make_scanner("plain", {letters, numbers, spaces}, {true, true, false, false}),
      make_scanner("cased", {letters, numbers, spaces, upper, lower, han},
                   {false, true, false, false}),
      make_scanner("cased", {letters, numbers, spaces, upper, lower, han},
                   {true, false, true, false}),
      make_scanner("deepseek", {letters, numbers, spaces, {}, {}, han, other}, {}),
      make_automaton_splitter(runs),
  };
}

// All that the vector loops have a part in: the UTF-8, the places of two bytes, and the words.
std::vector<Numbers> results(const std::u16string& units, const std::vector<SplitterPtr>& all) {
  Scratch scratch;
  Buffer buffer;
  Text text;
  try {
    text =
        read_input({units.data(), units.size(), Input::Width::kTwo}, false, buffer, scratch.pace);
  } catch (const std::invalid_argument&) {
    return {};
  }
  std::vector<Numbers> found = {Numbers(text.data, text.end()), {}};
  for_each_of(text, ' ', 0xE2, [&](std::size_t at) { found[1].push_back(at); });
  for (const SplitterPtr& splitter : all) {
    Lister lister;
    const Range whole{0, text.size};
    splitter->split(text, {&whole, 1}, lister, scratch);
    found.push_back(lister.edges);
  }
  return found;
}

}  // namespace

int main() {
  if (!cpu_has_vectors()) return std::puts("This chip has no vector path."), 1;
  const std::u16string alphabet =
      u"azslAZ  \t\r\n''/.@[`{09\1\x7F\x80\xA0²éÉ\u0301\u07FF\u0800’中가\uFFFD";
  const auto all = splitters();
  std::mt19937 random(0);
  constexpr int kTexts = 20'000;
  for (int index = 0; index < kTexts; ++index) {
    std::u16string chosen(2 << random() % 5, 0), units(1 + random() % 200, 0);
    for (char16_t& unit : chosen) unit = alphabet[random() % alphabet.size()];
    for (char16_t& unit : units) unit = chosen[random() % chosen.size()];
    const bool has_surrogate = index % 50 == 0;
    if (has_surrogate) units[random() % units.size()] = 0xD800 + random() % 0x800;
    vectors_enabled = true;
    const auto found = results(units, all);
    vectors_enabled = false;
    if (found != results(units, all) || found.empty() != has_surrogate) {
      return std::printf("The paths differ on text %d.\n", index), 1;
    }
  }
  std::printf("The paths agree on %d texts.\n", kTexts);
}
