#include <algorithm>
#include <thread>

#include "tensorflow_io/core/kafka/ranges.h"
#include "tensorflow_io/core/stream/sessions.h"
#include "tensorflow_io/core/tests/check.h"

namespace tfio {
namespace {

using namespace std::string_literals;

// What the server has, and what it was told.
struct Server {
  int64_t available = 0;
  Flow flow = Flow::kQuiet;
  bool reachable = true, confirms = true;
  Cursors committed;
} server;

// One partition, whose record n is the text of n.
class Counter : public Connection {
 public:
  explicit Counter(Cursors& cursors)
      : next_(ParseInt(cursors.emplace("p", "0").first->second, "a cursor")) {}

  Flow Poll(int64_t most, std::chrono::milliseconds wait, bool, Records& out) override {
    if (next_ == server.available) std::this_thread::sleep_for(wait);
    for (; most && next_ < server.available; --most) {
      out.values.Add(std::to_string(next_));
      out.partitions.Add("p");
      out.cursors.Add(std::to_string(++next_));
    }
    return server.flow;
  }
  bool ConfirmSilence() override {
    if (!server.reachable) throw Error(TF_UNAVAILABLE, "the server is gone");
    return server.confirms;
  }
  void Commit(const Cursors& cursors, bool) override { server.committed = cursors; }

 private:
  int64_t next_;
};

const bool registered = RegisterConnector(
    "counter", [](const StreamSpec&, Cursors& cursors) -> std::unique_ptr<Connection> {
      return std::make_unique<Counter>(cursors);
    });

Session Open(int64_t available, std::string fields, const std::string& position = "") {
  server = {available, Flow::kQuiet, true, true, {}};
  fields = "tfio-stream/1 connector=counter " + fields;
  std::replace(fields.begin(), fields.end(), ' ', '\0');
  return Session(StreamSpec(fields), StreamPosition::Parse(position));
}

std::vector<int64_t> BatchSizes(Session& session) {
  std::vector<int64_t> sizes;
  for (Polled polled; !(polled = session.Poll()).ended;) {
    if (polled.records.size()) sizes.push_back(polled.records.size());
  }
  return sizes;
}

}  // namespace

TEST(StoredSpecsAndPositionsKeepTheirForm) {
  const StreamSpec spec("tfio-stream/1\0a=1\0b=x=y\0a=2"s);
  CHECK(spec.Int("a", 0) == 2 && spec.Get("b") == "x=y" && spec.Int("c", -1) == -1);
  CHECK(spec.With("a", {"3"}) == "tfio-stream/1\0b=x=y\0a=3"s);
  const std::string text = "tfio-position/1 7 3\nt:0\t5\nt:1\t";
  CHECK(StreamPosition::Parse(text).Text() == text);
  CHECK_THROWS("upgrade", StreamSpec("tfio-stream/2"));
  CHECK_THROWS("upgrade", StreamPosition::Parse("tfio-position/1 7 3\nno tab"));
  CHECK_THROWS("whole number", KafkaRange::Parse("t:0:x:1"));
}

TEST(StopRulesEndAStreamAfterItsPartBatch) {
  Session counted = Open(99, "batch=4 max_records=10");
  CHECK(BatchSizes(counted) == std::vector<int64_t>{4, 4, 2});
  Session dropping = Open(10, "batch=4 idle_ms=0 drop_remainder=1");
  CHECK(BatchSizes(dropping) == std::vector<int64_t>{4, 4});
  Session resumed = Open(99, "max_records=10", "tfio-position/1 1 7\np\t7");
  CHECK(BatchSizes(resumed) == std::vector<int64_t>{3});
}

TEST(APartBatchDoesNotMoveThePosition) {
  Session session = Open(3, "batch=4");
  CHECK(session.Poll().after.Text() == "tfio-position/1 0 0\np\t0");
  server.flow = Flow::kHeld;
  CHECK(session.Poll().after.Text() == "tfio-position/1 0 3\np\t3");
}

TEST(OnlySilenceFromALiveServerIsAnEnd) {
  Session session = Open(0, "idle_ms=0");
  server.flow = Flow::kBusy;
  CHECK(!session.Poll().ended);
  server.flow = Flow::kQuiet;
  server.confirms = false;
  CHECK(!session.Poll().ended);
  server.reachable = false;
  CHECK_THROWS("the server is gone", session.Poll());
}

TEST(ARecordIsCommittedOnlyOnceTheNextIsAskedFor) {
  Session session = Open(10, "tracked=1 commit=processed");
  CHECK(session.Poll().records.size() == 10);
  session.Deliver(3);
  session.ProcessDelivered();
  session.Deliver(4);
  session.Close(true);
  CHECK(server.committed == Cursors{{"p", "3"}});
  CHECK(session.delivered().cursors == Cursors{{"p", "4"}});
  CHECK_THROWS("was closed", session.Poll());
}

TEST(AShuffledRecordHoldsThePositionUntilItIsDelivered) {
  Session session = Open(10, "tracked=1 commit=never");
  CHECK(session.Poll().records.size() == 10);
  Ledger& ledger = session.ledger();
  const int64_t first = ledger.Ticket(1, {{0, 1}, {3, 4}}), second = ledger.Ticket(1, {{1, 3}});
  ledger.Ticket(1, {{4, 5}});
  ledger.Deliver(first);
  CHECK(ledger.delivered().count == 1 && ledger.early() == std::vector<std::string>{"p\t4"});
  ledger.Deliver(second);
  CHECK(ledger.delivered().count == 4 && ledger.early().empty());
}

TEST(ARecordThatWasDeliveredEarlyIsNotDeliveredAgain) {
  Session session = Open(3, "tracked=1 commit=never early=p\t2");
  CHECK(session.Poll().records.size() == 3);
  CHECK(!session.ledger().IsRepeat(1) && session.ledger().IsRepeat(2));
  session.Deliver(1);
  CHECK(session.delivered().count == 2);
}

TEST(AnUntrackedStreamCommitsOnlyAfterACleanEnd) {
  for (bool clean : {false, true}) {
    Session session = Open(10, "idle_ms=0 commit=processed");
    BatchSizes(session);
    CHECK(server.committed.empty());
    session.Close(clean);
    CHECK(server.committed.empty() != clean);
  }
}

}  // namespace tfio
