"""A loopback gRPC server, for what Google's services do and their emulators do not."""

import concurrent.futures
import contextlib

import grpc


@contextlib.contextmanager
def serving(service, **methods):
    """Each method is (request type, function that yields replies). Yields the address."""

    def handler(kind, function):
        def replies(request, context):
            for reply in function(request, context):
                yield type(reply).serialize(reply)

        # On the wire, one reply is a stream of one.
        return grpc.unary_stream_rpc_method_handler(replies, kind.deserialize)

    handlers = {name: handler(*each) for name, each in methods.items()}
    with concurrent.futures.ThreadPoolExecutor(16) as pool:
        server = grpc.server(pool, [grpc.method_handlers_generic_handler(service, handlers)])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            yield f"127.0.0.1:{port}"
        finally:
            server.stop(0).wait()
