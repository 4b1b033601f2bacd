#include "bindings/merges.hpp"

#include <numeric>
#include <optional>
#include <string>

namespace tokkit {
namespace {

using Halves = std::pair<std::string_view, std::string_view>;

// The views last until the next call.
class MergeReader {
 public:
  std::optional<Halves> line(PyObject* merge) {
    if (!PyUnicode_CheckExact(merge)) return {};
    const std::string_view text = read(merge, left_);
    const std::size_t space = text.find(' ');
    if (space == text.npos || text.find(' ', space + 1) != text.npos) return {};
    return Halves{text.substr(0, space), text.substr(space + 1)};
  }

  std::optional<Halves> pair(PyObject* merge) {
    if (!(PyTuple_Check(merge) || PyList_Check(merge)) || Py_SIZE(merge) != 2) return {};
    PyObject** const halves = PySequence_Fast_ITEMS(merge);
    return Halves{read(halves[0], left_), read(halves[1], right_)};
  }

 private:
  std::string_view read(PyObject* text, Buffer& buffer) {
    return read_input(input_of(text), false, buffer, pace_).view();
  }

  Buffer left_, right_;
  Pace pace_;
};

nb::object resolve(nb::tuple vocab, nb::tuple merges, std::size_t prefix_length) {
  const PieceIndex index(read_pieces(vocab));
  Id empty = kNoId;  // the index cannot tell it from an unused id
  for (Id id = 0; id < vocab.size(); ++id) {
    PyObject* const piece = PyTuple_GET_ITEM(vocab.ptr(), id);
    if (piece != Py_None && !PyUnicode_CheckExact(piece)) return nb::none();
    if (piece != Py_None && index.pieces()[id].empty()) empty = id;
  }
  const auto id_of = [&](std::string_view piece) {
    return piece.empty() ? empty : index.find(piece);
  };

  const auto pairs = own<nb::tuple>(PyTuple_New(merges.size()));
  const bool are_lines = merges.size() && PyUnicode_Check(PyTuple_GET_ITEM(merges.ptr(), 0));
  Merges found;
  found.all.reserve(merges.size());
  MergeReader reader;
  std::string joined;
  for (std::uint32_t rank = 0; rank < merges.size(); ++rank) {
    PyObject* const item = PyTuple_GET_ITEM(merges.ptr(), rank);
    const auto halves = are_lines ? reader.line(item) : reader.pair(item);
    if (!halves) return nb::none();
    auto [left, rest] = *halves;
    Merge merge{id_of(left), id_of(rest), rank, kNoId};
    for (std::size_t count = 0; count < prefix_length && !rest.empty(); ++count) {
      rest.remove_prefix(char_size(rest[0]));
    }
    merge.merged = id_of(joined.assign(left).append(rest));
    if (merge.left == kNoId || merge.right == kNoId || merge.merged == kNoId) return nb::none();
    found.all.push_back(merge);
    PyObject* const pair = own(PyTuple_Pack(2, PyTuple_GET_ITEM(vocab.ptr(), merge.left),
                                            PyTuple_GET_ITEM(vocab.ptr(), merge.right)))
                               .release()
                               .ptr();
    PyObject_GC_UnTrack(pair);  // strings make no cycle
    PyTuple_SET_ITEM(pairs.ptr(), rank, pair);
  }
  return nb::make_tuple(pairs, std::move(found));
}

}  // namespace

Pieces read_pieces(nb::tuple vocab) {
  Pieces pieces;
  Buffer buffer;
  Pace pace;
  for (const nb::handle piece : vocab) {
    pieces.add(piece.is_none() ? ""
                               : read_input(input_of(piece.ptr()), false, buffer, pace).view());
  }
  return pieces;
}

nb::object resolve_merges(nb::tuple vocab, nb::tuple merges, std::size_t prefix_length) {
  try {
    return resolve(vocab, merges, prefix_length);
  } catch (const nb::builtin_exception&) {  // something is not a str
  } catch (const std::invalid_argument&) {  // a lone surrogate
  }
  return nb::none();
}

std::vector<Merge> Merges::visible(Id vocab_size, std::span<const Id> hidden) const {
  if (all.size() > kNoRank) throw nb::value_error("too many merges");
  std::vector<bool> is_hidden(vocab_size);
  for (const Id id : hidden) is_hidden.at(id) = true;
  // Repeats make the same piece, so only the few merges of each piece need sorting.
  std::vector<std::uint32_t> starts(vocab_size + 1);
  for (const Merge& merge : all) ++starts.at(merge.merged);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Merge> by_piece(all.size());
  for (const Merge& merge : all) by_piece[--starts[merge.merged]] = merge;
  const auto pair_of = [](Merge merge) { return std::pair(merge.left, merge.right); };
  const auto last_first = [&](Merge merge) { return std::pair(pair_of(merge), ~merge.rank); };
  auto end = by_piece.begin();
  for (Id id = 0; id < vocab_size; ++id) {
    if (is_hidden[id]) continue;
    const std::span own(by_piece.begin() + starts[id], by_piece.begin() + starts[id + 1]);
    std::ranges::sort(own, {}, last_first);
    for (const Merge merge : std::span(own.begin(), std::ranges::unique(own, {}, pair_of).begin()))
      *end++ = merge;
  }
  by_piece.erase(end, by_piece.end());
  return by_piece;
}

}  // namespace tokkit
