#include "bindings/results.hpp"

#include "bindings/numpy.hpp"

namespace tokkit {
namespace {

// New lists would set off the cycle collector again and again, to find nothing.
class CollectorPause {
 public:
  CollectorPause() : was_enabled_(PyGC_Disable()) {}
  ~CollectorPause() {
    if (was_enabled_) PyGC_Enable();
  }

 private:
  bool was_enabled_;
};

// `make(index)` returns a new reference.
template <class Make>
nb::list make_list(std::size_t size, Make make) {
  auto list = own<nb::list>(PyList_New(size));
  for (std::size_t at = 0; at < size; ++at) {
    PyList_SET_ITEM(list.ptr(), at, make(at));
    if (at % 4096 == 4095 && PyErr_CheckSignals() < 0) throw nb::python_error();
  }
  return list;
}

void append_quoted(std::string& json, std::string_view text) {
  json += '"';
  for (const char byte : text) {
    if (byte == '"' || byte == '\\' || static_cast<Byte>(byte) < ' ') {
      constexpr char kDigits[] = "0123456789abcdef";
      json += {'\\', 'u', '0', '0', kDigits[byte >> 4], kDigits[byte & 15]};
    } else {
      json += byte;
    }
  }
  json += '"';
}

}  // namespace

Results::Results(nb::tuple pieces, nb::type_object token_type)
    : pieces_(std::move(pieces)),
      token_type_(token_type),
      fields_{token_type.attr("id"), token_type.attr("piece"), token_type.attr("start"),
              token_type.attr("end")},
      numbers_(pieces_.size()) {
  for (const nb::object& field : fields_) {
    if (!Py_TYPE(field.ptr())->tp_descr_set) throw nb::type_error("expected a class with slots");
  }
}

nb::list Results::id_list(std::span<const Id> ids) {
  return make_list(ids.size(), [&](std::size_t at) { return number(ids[at]); });
}

nb::list Results::id_lists(const Flat& flat) {
  const CollectorPause pause;
  return make_list(flat.starts.size() - 1, [&](std::size_t row) {
    const Id* const ids = flat.ids.data();
    return id_list({ids + flat.starts[row], ids + flat.starts[row + 1]}).release().ptr();
  });
}

// Fills the slots directly, as the __init__ of a frozen dataclass would, only far quicker.
nb::list Results::token_list(std::span<const Token> tokens) {
  const CollectorPause pause;
  auto* const type = reinterpret_cast<PyTypeObject*>(token_type_.ptr());
  return make_list(tokens.size(), [&](std::size_t at) {
    const auto [id, span] = tokens[at];
    const nb::object values[] = {nb::steal(number(id)), pieces_[id], nb::steal(number(span.start)),
                                 nb::steal(number(span.end))};
    nb::object token = own(type->tp_alloc(type, 0));
    for (int index = 0; index < 4; ++index) {
      PyObject* const field = fields_[index].ptr();
      if (Py_TYPE(field)->tp_descr_set(field, token.ptr(), values[index].ptr()) < 0) {
        throw nb::python_error();
      }
    }
    if (PyType_IS_GC(type)) PyObject_GC_UnTrack(token.ptr());  // it can be in no cycle
    return token.release().ptr();
  });
}

nb::list Results::match_list(std::span<const Token> tokens) {
  return make_list(tokens.size(), [&](std::size_t at) {
    const auto [id, span] = tokens[at];
    return nb::make_tuple(id, span.start, span.end).release().ptr();
  });
}

PyObject* Results::pair(Span span) {
  nb::object pair = own(PyTuple_New(2));
  PyTuple_SET_ITEM(pair.ptr(), 0, number(span.start));
  PyTuple_SET_ITEM(pair.ptr(), 1, number(span.end));
  PyObject_GC_UnTrack(pair.ptr());  // it can be in no cycle
  return pair.release().ptr();
}

nb::list Results::ids(const Trace& trace) {
  return make_list(trace.tokens.size(),
                   [&](std::size_t at) { return number(trace.tokens[at].id); });
}

nb::list Results::offsets(const Trace& trace) {
  const CollectorPause pause;
  return make_list(trace.tokens.size(),
                   [&](std::size_t at) { return pair(trace.tokens[at].span); });
}

nb::list Results::untrimmed_offsets(const Trace& trace) {
  const CollectorPause pause;
  return make_list(trace.tokens.size(),
                   [&](std::size_t at) { return pair(trace.origins[at].untrimmed); });
}

nb::list Results::word_ids(const Trace& trace) {
  return make_list(trace.tokens.size(),
                   [&](std::size_t at) { return number(trace.origins[at].word); });
}

nb::list Results::spellings(const Trace& trace) {
  return make_list(trace.tokens.size(), [&](std::size_t at) {
    const std::string& typed = trace.origins[at].typed;
    if (!typed.empty()) return to_str(typed).release().ptr();
    return nb::object(pieces_[trace.tokens[at].id]).release().ptr();
  });
}

nb::bytes Results::encoding_state(const Trace& trace, bool is_second) {
  std::string json = R"({"overflowing":[],"sequence_ranges":{})";
  const auto field = [&](std::string_view name, auto write) {
    json.append(",\"").append(name).append("\":[");
    for (std::size_t at = 0; at < trace.tokens.size(); ++at) {
      if (at) json += ',';
      write(trace.tokens[at].id, trace.origins[at]);
    }
    json += ']';
  };
  field("ids", [&](Id id, const Origin&) { json += std::to_string(id); });
  field("type_ids", [&](Id, const Origin&) { json += is_second ? '1' : '0'; });
  field("special_tokens_mask", [&](Id, const Origin&) { json += '0'; });
  field("attention_mask", [&](Id, const Origin&) { json += '1'; });
  field("words", [&](Id, const Origin& origin) { json += std::to_string(origin.word); });
  field("offsets", [&](Id, const Origin& origin) {
    const auto [start, end] = origin.untrimmed;
    json.append("[").append(std::to_string(start)).append(",").append(std::to_string(end)) += ']';
  });
  field("tokens", [&](Id id, const Origin& origin) {
    if (!origin.typed.empty()) return append_quoted(json, origin.typed);
    Py_ssize_t size;
    const char* const piece = PyUnicode_AsUTF8AndSize(pieces_[id].ptr(), &size);
    if (!piece) throw nb::python_error();
    append_quoted(json, {piece, static_cast<std::size_t>(size)});
  });
  json += '}';
  return nb::bytes(json.data(), json.size());
}

nb::tuple Results::arrays(Flat flat) {
  return nb::make_tuple(to_numpy(std::move(flat.ids)), to_numpy(std::move(flat.starts)));
}

}  // namespace tokkit
