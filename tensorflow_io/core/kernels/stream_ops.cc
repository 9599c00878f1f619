// The ops that read streams. See core/stream/session.h.

#include <algorithm>
#include <numeric>

#include "tensorflow_io/core/abi/op.h"
#include "tensorflow_io/core/kafka/ranges.h"
#include "tensorflow_io/core/stream/sessions.h"

namespace tfio {
namespace {

void Output(Context& context, int index, const Texts& texts) {
  TString* out = context.Allocate(index, {texts.size()}).data<TString>();
  for (int64_t i = 0; i < texts.size(); ++i) out[i].Init(texts[i]);
}

void Output(Context& context, int index, const std::vector<int64_t>& numbers) {
  const Tensor out = context.Allocate(index, {static_cast<int64_t>(numbers.size())});
  std::copy(numbers.begin(), numbers.end(), out.data<int64_t>());
}

// Every op here takes a spec and a position.
void RequireScalars(Shapes& shapes) {
  shapes.RequireRank(0, 0);
  shapes.RequireRank(1, 0);
}

StreamPosition PositionOf(const Context& context) {
  return StreamPosition::Parse(context.StringInput(1, "position"));
}

std::shared_ptr<Session> FindOrOpen(const Context& context, const StreamPosition& position) {
  const std::shared_ptr<Session> session = FindSession(position.session);
  return session ? session : OpenSession(context.StringInput(0, "spec"), position);
}

struct PollKernel {
  static void InferShapes(Shapes& shapes) {
    RequireScalars(shapes);
    for (int output = 0; output < 13; ++output)
      shapes.SetOutput(output, output < 2 ? Dims() : Dims{-1});
  }

  void Compute(Context& context) const {
    const std::string_view spec = context.StringInput(0, "spec");
    StreamPosition position = PositionOf(context);
    std::shared_ptr<Session> session = FindSession(position.session);
    if (session && !session->IsAt(position)) {
      // A checkpoint was restored beside the iterator that saved it, which keeps its session.
      session = nullptr;
      position.session = 0;
    }
    // Only its iterator opens a tracked session. A prefetch that outlives it must not do so again.
    if (!session && StreamSpec(spec).Int("tracked", 0)) throw Session::Closed();
    if (!session) session = OpenSession(spec, position);

    const Polled polled = session->Poll();
    const Records& records = polled.records;
    std::vector<int64_t> counts(records.size());
    std::iota(counts.begin(), counts.end(), position.count + 1);
    context.SetOutput(0, Array::String(polled.after.Text()));
    *context.Allocate(1, {}).data<bool>() = polled.ended;
    int output = 2;
    Output(context, output++, counts);
    for (const Texts* texts :
         {&records.values, &records.keys, &records.partitions, &records.cursors, &records.ids,
          &records.header_names, &records.header_values}) {
      Output(context, output++, *texts);
    }
    for (const auto* numbers : {&records.header_counts, &records.timestamps, &records.tombstones}) {
      Output(context, output++, *numbers);
    }
  }
};

// With a count, those records have been delivered. With -1, the program has asked for more.
struct ReportKernel {
  static void InferShapes(Shapes& shapes) { RequireScalars(shapes); }

  void Compute(Context& context) const {
    const int64_t count = context.Int64Input(1, "count");
    if (const auto session = FindSession(context.Int64Input(0, "session"))) {
      count < 0 ? session->ProcessDelivered() : session->Deliver(count);
    }
  }
};

std::shared_ptr<Session> OpenSessionOf(const Context& context) {
  const std::shared_ptr<Session> session = FindSession(context.Int64Input(0, "session"));
  if (!session) throw Session::Closed();
  return session;
}

// See Note [Tickets] in core/stream/ledger.h.
struct ReorderKernel {
  static void InferShapes(Shapes& shapes) { shapes.SetOutput(0, {}); }

  void Compute(Context& context) const {
    const int64_t stage = context.Int64Input(1, "stage");
    const Tensor before = context.Input(2, "before", 1), after = context.Input(3, "after", 1);
    if (before.size() != after.size() || stage < 1 || stage > 1 << 20) {
      throw Error(TF_INVALID_ARGUMENT, "the marks or the stage of a reordering are malformed");
    }
    std::vector<Ledger::Span> spans;
    for (int64_t i = 0; i < after.size(); ++i) {
      spans.push_back({before.data<int64_t>()[i], after.data<int64_t>()[i]});
    }
    const int64_t ticket = OpenSessionOf(context)->ledger().Ticket(stage, std::move(spans));
    *context.Allocate(0, {}).data<int64_t>() = ticket;
  }
};

// Which of these records were delivered early, before the position was saved.
struct RepeatsKernel {
  static void InferShapes(Shapes& shapes) { shapes.SetOutput(0, {-1}); }

  void Compute(Context& context) const {
    const Tensor counts = context.Input(1, "counts", 1);
    const std::shared_ptr<Session> session = OpenSessionOf(context);
    bool* out = context.Allocate(0, counts.dims()).data<bool>();
    for (int64_t i = 0; i < counts.size(); ++i) {
      out[i] = session->ledger().IsRepeat(counts.data<int64_t>()[i]);
    }
  }
};

struct EarlyKernel {
  static void InferShapes(Shapes& shapes) { shapes.SetOutput(0, {-1}); }

  void Compute(Context& context) const {
    Texts lines;
    for (const std::string& line : OpenSessionOf(context)->ledger().early()) lines.Add(line);
    Output(context, 0, lines);
  }
};

// Connects if need be, so that even a checkpoint from before the first record fixes the start.
struct PositionKernel {
  static void InferShapes(Shapes& shapes) {
    RequireScalars(shapes);
    shapes.SetOutput(0, {});
  }

  void Compute(Context& context) const {
    context.SetOutput(0,
                      Array::String(FindOrOpen(context, PositionOf(context))->delivered().Text()));
  }
};

struct CommitKernel {
  static void InferShapes(Shapes& shapes) { RequireScalars(shapes); }

  void Compute(Context& context) const {
    const StreamPosition position = PositionOf(context);
    FindOrOpen(context, position)->CommitCheckpoint(position.cursors);
  }
};

struct KafkaRangesKernel {
  static void InferShapes(Shapes& shapes) {
    shapes.RequireRank(0, 0);
    shapes.SetOutput(0, {});
    shapes.SetOutput(1, {-1});
  }

  // `bounds` holds each range's first and end offsets, as they are now.
  void Compute(Context& context) const {
    const StreamSpec spec(context.StringInput(0, "spec"));
    KafkaClient client(spec);
    std::vector<std::string> texts;
    std::vector<int64_t> bounds;
    for (const KafkaRange& range : ResolveRanges(spec, client, bounds))
      texts.push_back(range.Text());
    context.SetOutput(0, Array::String(spec.With("range", texts)));
    Output(context, 1, bounds);
  }
};

const bool registered =
    RegisterOp<PollKernel>(
        {"IoStreamPoll",
         {"spec: string", "position: string"},
         {"next_position: string", "ended: bool", "counts: int64", "values: string", "keys: string",
          "partitions: string", "cursors: string", "ids: string", "header_names: string",
          "header_values: string", "header_counts: int64", "timestamps: int64",
          "tombstones: int64"},
         {}}) &&
    RegisterOp<ReportKernel>(
        {"IoStreamReport", {"session: int64", "count: int64"}, {}, {}, State::kStateful}) &&
    RegisterOp<ReorderKernel>({"IoStreamReorder",
                               {"session: int64", "stage: int64", "before: int64", "after: int64"},
                               {"ticket: int64"},
                               {},
                               State::kStateful}) &&
    RegisterOp<RepeatsKernel>({"IoStreamRepeats",
                               {"session: int64", "counts: int64"},
                               {"repeats: bool"},
                               {},
                               State::kStateful}) &&
    RegisterOp<EarlyKernel>(
        {"IoStreamEarly", {"session: int64"}, {"records: string"}, {}, State::kStateful}) &&
    RegisterOp<PositionKernel>({"IoStreamPosition",
                                {"spec: string", "start: string"},
                                {"position: string"},
                                {},
                                State::kStateful}) &&
    RegisterOp<CommitKernel>(
        {"IoStreamCommit", {"spec: string", "position: string"}, {}, {}, State::kStateful}) &&
    RegisterOp<KafkaRangesKernel>({"IoKafkaRanges",
                                   {"spec: string"},
                                   {"resolved: string", "bounds: int64"},
                                   {},
                                   State::kBoth});

}  // namespace
}  // namespace tfio
