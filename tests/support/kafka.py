"""librdkafka's mock cluster, driven through its C API so that tests can stop its brokers.

TFIO_TEST_KAFKA may name a real cluster instead, for what the mock cannot show.
"""

import ctypes
import pathlib
import uuid


class Cluster:
    """Writes and reads through confluent_kafka, a client that is not ours."""

    def __init__(self, servers):
        self.servers = servers

    def new_topic(self, partitions=4):
        from confluent_kafka import admin

        name = f"t{uuid.uuid4().hex[:10]}"
        client = admin.AdminClient({"bootstrap.servers": self.servers})
        client.create_topics([admin.NewTopic(name, partitions, 1)])[name].result(30)
        return name

    def producer(self, **settings):
        import confluent_kafka

        named = {name.replace("_", "."): value for name, value in settings.items()}
        return confluent_kafka.Producer(
            {"bootstrap.servers": self.servers, "log_level": 0, **named}
        )

    def fill(self, topic, values, partitions=1, **settings):
        """Deals the values out over the first partitions. Each one's key is its number."""
        producer = self.producer(queue_buffering_max_messages=10_000_000, **settings)
        for number, value in enumerate(values):
            producer.produce(topic, value, str(number), number % partitions)
        assert producer.flush(60) == 0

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

        consumer = self.consumer(group)
        asked = [confluent_kafka.TopicPartition(topic, number) for number in range(partitions)]
        offsets = [each.offset for each in consumer.committed(asked, 30)]
        consumer.close()
        return [None if offset < 0 else offset for offset in offsets]


class MockCluster(Cluster):
    def __init__(self):
        import confluent_kafka

        libraries = pathlib.Path(confluent_kafka.__file__).parents[1] / "confluent_kafka.libs"
        self._kafka = kafka = ctypes.CDLL(str(next(libraries.glob("librdkafka*"))))
        for name in ("rd_kafka_conf_new", "rd_kafka_new", "rd_kafka_mock_cluster_new"):
            getattr(kafka, name).restype = ctypes.c_void_p
        kafka.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
        config = ctypes.c_void_p(kafka.rd_kafka_conf_new())
        kafka.rd_kafka_conf_set(config, b"log_level", b"0", None, 0)
        self._client = ctypes.c_void_p(kafka.rd_kafka_new(0, config, None, 0))
        self._mock = ctypes.c_void_p(kafka.rd_kafka_mock_cluster_new(self._client, 1))
        kafka.rd_kafka_mock_group_initial_rebalance_delay_ms(self._mock, 100)
        super().__init__(kafka.rd_kafka_mock_cluster_bootstraps(self._mock).decode())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._kafka.rd_kafka_mock_cluster_destroy(self._mock)
        self._kafka.rd_kafka_destroy(self._client)

    def new_topic(self, partitions=4):
        name = f"t{uuid.uuid4().hex[:10]}"
        assert self._kafka.rd_kafka_mock_topic_create(self._mock, name.encode(), partitions, 1) == 0
        return name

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
