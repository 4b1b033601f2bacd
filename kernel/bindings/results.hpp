// Python objects for what the encoder gives. Making them costs more than encoding does.
#pragma once
#include "bindings/python.hpp"
#include "encode/encoder.hpp"

namespace tokkit {

struct Trace {
  Array<Token> tokens;
  std::vector<Origin> origins;
};

// Everything here needs the GIL.
class Results {
 public:
  // `pieces` is the spec's, and `token_type` is tokkit.Token.
  Results(nb::tuple pieces, nb::type_object token_type);

  nb::list id_list(std::span<const Id> ids);
  nb::list id_lists(const Flat& flat);
  nb::list token_list(std::span<const Token> tokens);
  static nb::list match_list(std::span<const Token> tokens);
  nb::list ids(const Trace& trace);
  nb::list offsets(const Trace& trace);
  nb::list untrimmed_offsets(const Trace& trace);
  nb::list word_ids(const Trace& trace);
  // Each token's piece, or the text that it stands for.
  nb::list spellings(const Trace& trace);
  // The JSON of a tokenizers.Encoding. Python twin: drop_in/accelerated/layouts.py.
  nb::bytes encoding_state(const Trace& trace, bool is_second);
  // Two NumPy arrays, which take over the memory.
  static nb::tuple arrays(Flat flat);

 private:
  // A new reference. Numbers below the vocabulary's size are made only once.
  PyObject* number(std::uint32_t value) {
    if (value >= numbers_.size()) return own(PyLong_FromUnsignedLong(value)).release().ptr();
    nb::object& kept = numbers_[value];
    if (!kept.is_valid()) [[unlikely]]
      kept = own(PyLong_FromUnsignedLong(value));
    return Py_NewRef(kept.ptr());
  }

  PyObject* pair(Span span);

  nb::tuple pieces_;
  nb::type_object token_type_;
  nb::object fields_[4];
  std::vector<nb::object> numbers_;
};

// The trace of each text of a batch. Python objects are made only of what is asked for.
class Traces {
 public:
  Traces(Results& results, std::size_t texts) : results_(results), traces_(texts) {}
  Traces(Traces&&) = default;

  Trace& operator[](std::size_t text) { return traces_[text]; }

  template <auto result, class... Arguments>
  auto get(std::size_t text, Arguments... arguments) {
    return (results_.*result)(traces_.at(text), arguments...);
  }

 private:
  Results& results_;
  std::vector<Trace> traces_;
};

}  // namespace tokkit
