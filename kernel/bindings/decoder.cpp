// Ids to text. Python twin: engine/decoding.py. It keeps the GIL, since its time goes on objects.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <unordered_map>
#include <utility>

#include "bindings/python.hpp"
#include "decode/piece_table.hpp"
#include "model/marker_cuts.hpp"

namespace tokkit {
namespace {

// Up to `left` and `right` copies of `text` are dropped from the ends of a row.
struct Strip {
  std::string text;
  std::size_t left, right;
};

class Decoder {
 public:
  // `pieces` holds each id's bytes in the middle of a row, or None. At a row's edges,
  // `edge(id, first, last)` gives them, and whether the text has then begun.
  Decoder(nb::list pieces, const std::vector<Id>& special, std::optional<nb::callable> edge,
          bool looks_ahead, std::string stripped, std::size_t left, std::size_t right)
      : edge_(std::move(edge)),
        looks_ahead_(looks_ahead),
        strip_{std::move(stripped), left, right} {
    for (const nb::handle piece : pieces) {
      kinds_.push_back(piece.is_none() ? kUnused : kPlain);
      table_.add(piece.is_none() ? "" : view_of(nb::cast<nb::bytes>(piece)));
    }
    for (const Id id : special) kinds_.at(id) = kSpecial;
  }

  // `finish` is given the bytes of each row that is not plain UTF-8, or of all with `always`.
  nb::list decode(nb::list rows, bool skip_special, nb::callable finish, bool always) {
    nb::list texts;
    Array<Id> ids;
    Array<Byte> bytes;
    Pace pace{SignalPoll()};
    for (std::size_t row = 0; row < rows.size(); ++row) {
      read_ids(nb::cast<nb::list>(rows[row], false), skip_special, ids);
      const std::string_view text = join(ids, bytes);
      PyObject* decoded =
          always ? nullptr : PyUnicode_DecodeUTF8(text.data(), text.size(), nullptr);
      if (!decoded && !always) PyErr_Clear();
      texts.append(decoded ? nb::steal(decoded)
                           : call_python(finish, nb::bytes(text.data(), text.size())));
      pace.step(ids.size() + 16);
    }
    return texts;
  }

 private:
  friend class Stream;

  enum Kind : Byte { kPlain, kSpecial, kUnused };
  struct Edge {
    std::string bytes;
    bool begins;
  };

  Id id_of(PyObject* item) const {
    if (!PyLong_CheckExact(item)) throw nb::type_error("expected an int");
    int overflow;
    const auto id = static_cast<unsigned long>(PyLong_AsLongAndOverflow(item, &overflow));
    if (id >= kinds_.size() || kinds_[id] == kUnused) throw nb::value_error("no such id");
    return static_cast<Id>(id);
  }

  void read_ids(const nb::list& row, bool skip_special, Array<Id>& ids) const {
    ids.clear();
    const std::size_t count = row.size();
    Id* out = ids.room(count);
    for (std::size_t at = 0; at < count; ++at) {
      const Id id = *out = id_of(PyList_GET_ITEM(row.ptr(), at));
      out += !(skip_special && kinds_[id] == kSpecial);
    }
    ids.end_at(out);
  }

  std::string_view join(std::span<const Id> ids, Array<Byte>& bytes) {
    bytes.clear();
    bytes.room(1);
    for (bool begun = !edge_; !begun && !ids.empty(); ids = ids.subspan(1)) {
      begun = write_edge(ids[0], true, looks_ahead_ && ids.size() == 1, bytes);
    }
    const bool has_last = looks_ahead_ && !ids.empty();
    table_.write(ids.first(ids.size() - has_last), bytes);
    if (has_last) write_edge(ids.back(), false, true, bytes);

    std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    for (std::size_t left = strip_.left; left && text.starts_with(strip_.text); --left) {
      text.remove_prefix(strip_.text.size());
    }
    for (std::size_t right = strip_.right; right && text.ends_with(strip_.text); --right) {
      text.remove_suffix(strip_.text.size());
    }
    return text;
  }

  bool write_edge(Id id, bool first, bool last, Array<Byte>& bytes) {
    const Id key = id << 2 | first << 1 | last;
    auto found = edges_.find(key);
    if (found == edges_.end()) {
      const nb::object result = call_python(edge_.value(), id, first, last);
      Edge edge{std::string(view_of(nb::cast<nb::bytes>(result[0]))), nb::cast<bool>(result[1])};
      found = edges_.emplace(key, std::move(edge)).first;
    }
    bytes.append(bytes_of(found->second.bytes), found->second.bytes.size());
    return found->second.begins;
  }

  PieceTable table_;
  std::vector<Kind> kinds_;
  std::optional<nb::callable> edge_;
  std::unordered_map<Id, Edge> edges_;
  bool looks_ahead_;
  Strip strip_;
};

// One id at a time, for a decoder that strips nothing from the right. Twin: DecodeStream.
class Stream {
 public:
  // `text_of` is given bytes that are not plain UTF-8. The decoder must outlive the stream.
  Stream(Decoder& decoder, bool skip_special, bool restores_marker, nb::callable text_of)
      : decoder_(decoder),
        text_of_(std::move(text_of)),
        skip_special_(skip_special),
        restores_marker_(restores_marker),
        begun_(!decoder.edge_),
        strips_left_(decoder.strip_.left) {}

  nb::object push(nb::handle item) {
    std::optional<Id> id = decoder_.id_of(item.ptr());
    if (skip_special_ && decoder_.kinds_[*id] == Decoder::kSpecial) return nb::str("");
    if (decoder_.looks_ahead_) std::swap(id, held_);
    if (id) write(*id, false);
    return take(false);
  }

  nb::object finish() {
    if (const auto id = std::exchange(held_, std::nullopt)) write(*id, true);
    return take(true);
  }

 private:
  void write(Id id, bool last) {
    if (begun_ && !last) {
      pending_ += decoder_.table_[id];
      return;
    }
    Array<Byte> bytes;
    bytes.room(1);
    begun_ = decoder_.write_edge(id, !begun_, last, bytes);
    pending_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }

  // The text of the pending bytes, but for a character that more of them may complete.
  nb::object take(bool last) {
    const std::string& stripped = decoder_.strip_.text;
    for (; strips_left_ && pending_.starts_with(stripped); --strips_left_) {
      pending_.erase(0, stripped.size());
    }
    if (strips_left_ && !stripped.starts_with(pending_)) strips_left_ = 0;
    if (restores_marker_) {
      for (std::size_t at = 0; (at = pending_.find(kStandIn, at)) != pending_.npos;) {
        pending_.replace(at, kStandIn.size(), kMarker);
      }
    }

    Py_ssize_t used = pending_.size();
    const auto decode = [&](const char* errors) {
      return PyUnicode_DecodeUTF8Stateful(pending_.data(), pending_.size(), errors,
                                          last ? nullptr : &used);
    };
    if (PyObject* const text = decode(nullptr)) {
      pending_.erase(0, used);
      return nb::steal(text);
    }
    PyErr_Clear();
    own(decode("ignore"));  // only to learn how many bytes are final
    const nb::bytes broken(pending_.data(), used);
    pending_.erase(0, used);
    return call_python(text_of_, broken);
  }

  static constexpr std::string_view kStandIn = "\uFDD0";  // see stages/typed_marker.py

  Decoder& decoder_;
  nb::callable text_of_;
  bool skip_special_, restores_marker_, begun_;
  std::size_t strips_left_;
  std::optional<Id> held_;
  std::string pending_;
};

}  // namespace

void bind_decoder(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Decoder>(module, "Decoder")
      .def(nb::init<nb::list, const std::vector<Id>&, std::optional<nb::callable>, bool,
                    std::string, std::size_t, std::size_t>(),
           "pieces"_a, "special"_a, "edge"_a.none(), "looks_ahead"_a, "stripped"_a, "left"_a,
           "right"_a)
      .def("decode", &Decoder::decode);
  nb::class_<Stream>(module, "DecodeStream")
      .def(nb::init<Decoder&, bool, bool, nb::callable>(), "decoder"_a, "skip_special"_a,
           "restores_marker"_a, "text_of"_a, nb::keep_alive<1, 2>())
      .def("push", &Stream::push)
      .def("finish", &Stream::finish);
}

}  // namespace tokkit
