"""Kafka for tests: the cluster of tools/servers, and librdkafka's mock for injecting faults."""

import contextlib
import ctypes
import pathlib
import time
import uuid

from tests.support.waiting import eventually
from tools.servers import kafka


class Cluster:
    """Writes and reads through confluent_kafka, a client that is not ours."""

    def __init__(self, servers):
        self.servers = servers

    def producer(self, **settings):
        import confluent_kafka

        named = {name.replace("_", "."): value for name, value in settings.items()}
        return confluent_kafka.Producer(
            {"bootstrap.servers": self.servers, "log_level": 0, **named}
        )

    def fill(self, topic, values, partitions=1, **settings):
        """Deals the values out over the first partitions. Each one's key is its number."""
        failures = []
        producer = self.producer(queue_buffering_max_messages=10_000_000, **settings)

        def note(error, _):
            if error:
                failures.append(error)

        for number, value in enumerate(values):
            producer.produce(topic, value, str(number), number % partitions, on_delivery=note)
        # A message that was refused leaves the queue too.
        assert (producer.flush(60), failures) == (0, [])

    def consumer(self, group="judge"):
        import confluent_kafka

        settings = {"bootstrap.servers": self.servers, "group.id": group, "log_level": 0}
        settings |= {"enable.auto.commit": False, "enable.partition.eof": True}
        return confluent_kafka.Consumer({**settings, "fetch.wait.max.ms": 20})

    def messages(self, topic, partition=0):
        import confluent_kafka

        consumer = self.consumer()
        consumer.assign([confluent_kafka.TopicPartition(topic, partition, 0)])
        found = []
        while not (message := consumer.poll(30)).error():
            found.append(message)
        consumer.close()
        return found

    def committed(self, topic, group, partitions=1):
        """Each partition's committed offset, or None."""
        import confluent_kafka

        asked = [confluent_kafka.TopicPartition(topic, number) for number in range(partitions)]
        deadline = time.monotonic() + 30
        while True:
            try:
                with contextlib.closing(self.consumer(group)) as consumer:
                    found = consumer.committed(asked, 30)
                return [None if each.offset < 0 else each.offset for each in found]
            except confluent_kafka.KafkaException as error:
                # A coordinator that is new, or has moved, does not answer at once.
                if "COORDINATOR" not in error.args[0].name() or time.monotonic() > deadline:
                    raise
                time.sleep(0.2)

    def offsets(self, topic, partition=0):
        """The first offset of a partition, and its end."""
        import confluent_kafka

        with contextlib.closing(self.consumer()) as consumer:
            asked = confluent_kafka.TopicPartition(topic, partition)
            return consumer.get_watermark_offsets(asked, 30)


class RealCluster(Cluster):
    def __init__(self, server):
        self.brokers = kafka.brokers_of(server)
        super().__init__(self.brokers.servers())

    def administer(self, method, *arguments, **options):
        """Calls a method of the admin client, and gives the result of each of its futures."""
        from confluent_kafka import admin

        # A new client, so that it holds no connection to a broker that has been stopped.
        client = admin.AdminClient({"bootstrap.servers": self.servers, "log_level": 0})
        futures = getattr(client, method)(*arguments, **options)
        return [future.result(90) for future in futures.values()]

    def new_topic(self, partitions=4, replicas=1, on=None, **settings):
        """`on` lists the brokers of each partition, with its leader first."""
        from confluent_kafka import admin

        name = f"t{uuid.uuid4().hex[:10]}"
        config = {key.replace("_", "."): str(value) for key, value in settings.items()}
        place = {"replica_assignment": on} if on else {"replication_factor": replicas}
        partitions = len(on) if on else partitions
        self.administer("create_topics", [admin.NewTopic(name, partitions, config=config, **place)])
        self.wait_for_partitions(name, partitions)
        return name

    def wait_for_partitions(self, topic, count):
        """Each broker learns of a change in its own time."""
        for node in kafka.NODES:
            eventually(lambda node=node: len(self._topics(node, topic)[topic].partitions), count)

    def remove_before(self, topic, offset):
        """Does to the first partition what retention would."""
        import confluent_kafka

        self.administer("delete_records", [confluent_kafka.TopicPartition(topic, 0, offset)])

    def recover(self):
        """Starts the brokers that are stopped, and waits until every replica has caught up."""

        def lagging():
            topics = [each for node in kafka.NODES for each in self._topics(node).values()]
            partitions = [each for topic in topics for each in topic.partitions.values()]
            return [x for x in partitions if x.leader < 0 or len(x.isrs) < len(x.replicas)]

        if self.brokers.stopped:
            self.brokers.start(*self.brokers.stopped)
            eventually(lagging, [], seconds=120)

    def _topics(self, node, topic=None):
        from confluent_kafka import admin

        settings = {"bootstrap.servers": self.brokers.address(node), "log_level": 0}
        return admin.AdminClient(settings).list_topics(topic, timeout=60).topics


@contextlib.contextmanager
def real_cluster():
    """The one cluster of this process. Readers are as patient with it as they are outside tests."""
    import pytest

    from tests.support import stores

    cluster = RealCluster(stores.server("kafka"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TFIO_OUTAGE_SECONDS", "120")
        try:
            yield cluster
        finally:
            cluster.recover()


class MockCluster(Cluster):
    """It is driven through its C API, so that a test can make its one broker fail."""

    def __init__(self):
        import confluent_kafka

        libraries = pathlib.Path(confluent_kafka.__file__).parents[1] / "confluent_kafka.libs"
        self._kafka = library = ctypes.CDLL(str(next(libraries.glob("librdkafka*"))))
        for name in ("rd_kafka_conf_new", "rd_kafka_new", "rd_kafka_mock_cluster_new"):
            getattr(library, name).restype = ctypes.c_void_p
        library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
        config = ctypes.c_void_p(library.rd_kafka_conf_new())
        library.rd_kafka_conf_set(config, b"log_level", b"0", None, 0)
        self._client = ctypes.c_void_p(library.rd_kafka_new(0, config, None, 0))
        self._mock = ctypes.c_void_p(library.rd_kafka_mock_cluster_new(self._client, 1))
        library.rd_kafka_mock_group_initial_rebalance_delay_ms(self._mock, 100)
        super().__init__(library.rd_kafka_mock_cluster_bootstraps(self._mock).decode())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._kafka.rd_kafka_mock_cluster_destroy(self._mock)
        self._kafka.rd_kafka_destroy(self._client)

    def new_topic(self, partitions=4):
        name = f"t{uuid.uuid4().hex[:10]}"
        assert self._kafka.rd_kafka_mock_topic_create(self._mock, name.encode(), partitions, 1) == 0
        return name

    def remove_before(self, topic, offset):
        """The mock cannot be told to, but it keeps only 5 MB of a partition."""
        self.fill(topic, [bytes(100_000)] * 100)

    def stop_broker(self):
        assert self._kafka.rd_kafka_mock_broker_set_down(self._mock, 1) == 0

    def start_broker(self):
        assert self._kafka.rd_kafka_mock_broker_set_up(self._mock, 1) == 0

    def fail_topic(self, topic, code):
        self._kafka.rd_kafka_mock_topic_set_error(self._mock, topic.encode(), code)

    def fail_next(self, api_key, code):
        """The next request of that kind (0 is Produce) gets this error code."""
        self._kafka.rd_kafka_mock_push_request_errors(
            self._mock, ctypes.c_int16(api_key), ctypes.c_size_t(1), code
        )
