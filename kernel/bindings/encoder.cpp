// Encoding. A text that is no str, too long or not valid Unicode raises TypeError or ValueError.
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include <optional>

#include "bindings/results.hpp"
#include "support/parallel.hpp"

namespace tokkit {
namespace {

// Below this length, releasing the GIL and waiting for it again would cost more than the work.
constexpr std::size_t kLongText = 2048;
// A worker that has seen a text this long holds too much memory to be kept.
constexpr std::size_t kHugeText = 1 << 18;

struct Workspace : Worker {
  Array<Id> ids;
  Array<Token> tokens;
  RecentWords recent;
};

class PythonEncoder {
 public:
  // `refuse(text)` raises the error for text that the model cannot spell.
  // `find_cuts(text)` says where a text of `long_length` or more may be cut.
  PythonEncoder(Encoder encoder, bool calls_python, Results results, nb::callable refuse,
                nb::callable find_cuts, std::size_t long_length, std::size_t max_length)
      : encoder_(std::move(encoder)),
        calls_python_(calls_python),
        results_(std::move(results)),
        refuse_(std::move(refuse)),
        find_cuts_(std::move(find_cuts)),
        long_length_(long_length),
        max_length_(max_length) {}
  PythonEncoder(const PythonEncoder&) = delete;

  nb::list encode(nb::handle text, bool with_template) {
    const Input input = input_of(text.ptr());
    Borrowed workspace(*this, input.length);
    workspace->ids.clear();
    std::int64_t start;
    run(input.length,
        [&] { encoder_.encode({&input, 1}, with_template, workspace->ids, &start, *workspace); });
    return results_.id_list(workspace->ids);
  }

  // Holds the ids of only one part of a long text at a time.
  std::size_t count(nb::handle text, bool with_template) {
    const Input input = input_of(text.ptr());
    Array<Input> parts;
    add_parts(text, input, with_template, parts);
    Borrowed workspace(*this, input.length);
    std::size_t count = 0;
    run(input.length, [&] {
      for (const Input& part : parts) {
        std::int64_t start;
        workspace->ids.clear();
        encoder_.encode({&part, 1}, with_template, workspace->ids, &start, *workspace);
        count += workspace->ids.size();
      }
    });
    return count;
  }

  nb::list segment(nb::handle text, bool with_template, bool as_tokens) {
    const Input input = input_of(text.ptr());
    Borrowed workspace(*this, input.length);
    workspace->tokens.clear();
    run(input.length,
        [&] { encoder_.segment(input, with_template, workspace->tokens, *workspace); });
    return as_tokens ? results_.token_list(workspace->tokens)
                     : Results::match_list(workspace->tokens);
  }

  // Without the template.
  Traces trace(nb::handle texts, std::size_t threads) {
    const Texts held(texts);
    const std::span<const Input> inputs = held.inputs();
    Traces traces(results_, inputs.size());
    share(inputs, threads, [&](const auto& tasks, const auto& workers) {
      run_tasks(tasks.size() - 1, workers.size(), SignalPoll(),
                [&](std::size_t task, std::size_t worker, const Poll& poll) {
                  auto& own = static_cast<Workspace&>(*workers[worker]);
                  own.scratch.pace = Pace(std::ref(poll));
                  for (std::size_t row = tasks[task]; row < tasks[task + 1]; ++row) {
                    Trace& trace = traces[row];
                    encoder_.trace(inputs[row], trace.tokens, trace.origins, own.recent, own);
                  }
                });
    });
    return traces;
  }

  nb::list encode_batch(nb::handle texts, bool with_template, std::size_t threads) {
    return results_.id_lists(encode_in_parts(Texts(texts), with_template, threads));
  }

  nb::tuple encode_flat(nb::handle texts, bool with_template, std::size_t threads) {
    return Results::arrays(encode_in_parts(Texts(texts), with_template, threads));
  }

  nb::tuple encode_lines(nb::bytes data, bool with_template, std::size_t threads) {
    const Texts texts(Texts::InBuffers(), nb::make_tuple(data));
    return Results::arrays(encode_all(texts.inputs(), with_template, threads));
  }

 private:
  // A workspace is borrowed and given back with the GIL held, so there is no lock for a fork to
  // copy.
  class Borrowed {
   public:
    Borrowed(PythonEncoder& owner, std::size_t longest_text)
        : free_(owner.free_workspaces_), is_kept_(longest_text < kHugeText) {
      if (longest_text > owner.max_length_) throw nb::value_error("the text is too long");
      if (free_.empty()) free_.push_back(std::make_unique<Workspace>());
      workspace_ = std::move(free_.back());
      free_.pop_back();
      workspace_->scratch.pace = Pace(SignalPoll());
    }
    Borrowed(Borrowed&&) = default;
    ~Borrowed() {
      if (workspace_ && is_kept_) free_.push_back(std::move(workspace_));
    }
    Workspace& operator*() const { return *workspace_; }
    Workspace* operator->() const { return workspace_.get(); }

   private:
    std::vector<std::unique_ptr<Workspace>>& free_;
    std::unique_ptr<Workspace> workspace_;
    bool is_kept_;
  };

  template <class Work>
  void run(std::size_t length, Work work) {
    try {
      std::optional<GilReleased> released;
      if (length >= kLongText && !calls_python_) released.emplace();
      work();
    } catch (const Untokenizable& error) {
      call_python(refuse_, to_str(error.text));
      throw std::runtime_error("The kernel refused a word that the Python model takes.");
    }
  }

  // Calls `work` with the first input of each task, and a worker for each thread.
  template <class Work>
  void share(std::span<const Input> inputs, std::size_t threads, Work work) {
    std::size_t length = 0, longest = 0;
    for (const Input& input : inputs)
      length += input.length, longest = std::max(longest, input.length);
    const std::vector<std::size_t> tasks = share_out(inputs);
    std::vector<Borrowed> workspaces;
    std::vector<Worker*> workers;
    while (workers.size() < std::min(calls_python_ ? 1 : threads, tasks.size() - 1)) {
      workers.push_back(&*workspaces.emplace_back(*this, longest));
    }
    run(length + inputs.size(), [&] { work(tasks, workers); });
  }

  Flat encode_all(std::span<const Input> inputs, bool with_template, std::size_t threads) {
    Flat flat;
    share(inputs, threads, [&](const auto& tasks, const auto& workers) {
      flat = encoder_.encode_all(inputs, tasks, with_template, workers, SignalPoll());
    });
    return flat;
  }

  bool is_cut(const Input& input, bool with_template) const {
    return input.length >= long_length_ && input.length <= max_length_ &&
           (!with_template || encoder_.holds_text_once());
  }

  void add_parts(nb::handle text, const Input& input, bool with_template,
                 Array<Input>& parts) const {
    parts.push(input);
    if (!is_cut(input, with_template)) return;
    for (const nb::handle cut : call_python(find_cuts_, text)) {
      const std::size_t at = nb::cast<std::size_t>(cut), left = input.length - at;
      parts.back().length -= left, parts.back().goes_on = true;
      parts.push(input.slice(at - 1, input.length));
      parts.back().has_lead_in = true;
    }
  }

  Flat encode_in_parts(const Texts& texts, bool with_template, std::size_t threads) {
    const std::span<const Input> inputs = texts.inputs();
    const auto is_long = [&](const Input& input) { return is_cut(input, with_template); };
    if (std::ranges::none_of(inputs, is_long)) return encode_all(inputs, with_template, threads);
    Array<Input> parts;
    for (std::size_t row = 0; row < inputs.size(); ++row)
      add_parts(texts[row], inputs[row], with_template, parts);
    try {
      return encode_all(parts, with_template, threads);
    } catch (const nb::python_error& error) {
      // A model with no unknown token may refuse a lead-in, which is no word of the text.
      if (!error.matches(PyExc_ValueError)) throw;
    }
    return encode_all(inputs, with_template, threads);
  }

  Encoder encoder_;
  bool calls_python_;
  Results results_;
  nb::callable refuse_, find_cuts_;
  std::size_t long_length_, max_length_;
  std::vector<std::unique_ptr<Workspace>> free_workspaces_;
};

}  // namespace

void bind_encoder(nb::module_& module) {
  using namespace nb::literals;
  const auto create = [](PythonEncoder* self, std::shared_ptr<Pipeline> pipeline, bool spelled,
                         ModelPtr model, bool model_calls_python, std::vector<Id> single,
                         std::shared_ptr<Pieces> trimmed, bool keep_prefix_space, Id unknown_run,
                         nb::tuple pieces, nb::type_object token_type, nb::callable refuse,
                         nb::callable find_cuts, std::size_t long_length, std::size_t max_length) {
    const bool calls_python = model_calls_python || pipeline->calls_python();
    Encoder encoder(pipeline, spelled, model, {single, trimmed, keep_prefix_space, unknown_run});
    new (self) PythonEncoder(encoder, calls_python, {pieces, token_type}, refuse, find_cuts,
                             long_length, max_length);
  };
  nb::class_<Traces>(module, "Traces")
      .def("ids", &Traces::get<&Results::ids>)
      .def("offsets", &Traces::get<&Results::offsets>)
      .def("untrimmed_offsets", &Traces::get<&Results::untrimmed_offsets>)
      .def("word_ids", &Traces::get<&Results::word_ids>)
      .def("spellings", &Traces::get<&Results::spellings>)
      .def("encoding_state", &Traces::get<&Results::encoding_state, bool>);
  nb::class_<PythonEncoder>(module, "Encoder")
      .def("__init__", create, "pipeline"_a, "spelled"_a, "model"_a, "model_calls_python"_a,
           "single"_a, "trimmed"_a.none(), "keep_prefix_space"_a, "unknown_run"_a, "pieces"_a,
           "token_type"_a, "refuse"_a, "find_cuts"_a, "long_length"_a, "max_length"_a)
      .def("encode", [](PythonEncoder& self, nb::handle text) { return self.encode(text, false); })
      .def("encode_in_template",
           [](PythonEncoder& self, nb::handle text) { return self.encode(text, true); })
      .def("count", &PythonEncoder::count)
      .def("segment", &PythonEncoder::segment)
      .def("trace", &PythonEncoder::trace, nb::keep_alive<0, 1>())
      .def("encode_batch", &PythonEncoder::encode_batch)
      .def("encode_flat", &PythonEncoder::encode_flat)
      .def("encode_lines", &PythonEncoder::encode_lines);
}

}  // namespace tokkit
