"""moto's S3 server on loopback, and an environment in which a client asks nobody else."""

import logging
import os
import tempfile
import threading
from contextlib import contextmanager
from unittest.mock import patch

import boto3
from clusters import free_port
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import make_server


def s3_error(status, code, message="As the test asked"):
    return Response(f"<Error><Code>{code}</Code><Message>{message}</Message></Error>", status, mimetype="text/xml")


class Server:
    """Its objects live in this process, and so outlast an outage."""

    bucket = "results"

    def __init__(self):
        self.port, self._running = free_port(), None
        self.requests = []
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._rule, self._mended = lambda request: None, threading.Event()

    def _serve(self, environ, start_response):
        self.requests.append(request := Request(environ))
        return (self._rule(request) or self._moto)(environ, start_response)

    @contextmanager
    def answering(self, rule):
        """`rule` gives its own response to a request, or None to let it through."""
        self._mended = threading.Event()
        with patch.object(self, "_rule", rule):
            try:
                yield
            finally:
                self._mended.set()

    def end_leases(self, uri):
        """As a minute's wait would."""
        for key in self.keys(f"{uri}/.locks/"):
            self.client.delete_object(Bucket=self.bucket, Key=key)

    def stall(self):
        """For a rule: say nothing for as long as it holds."""
        self._mended.wait()
        return s3_error(503, "ServiceUnavailable")

    @property
    def is_cut_off(self):
        return self._running is None

    def reconnect(self):
        self._running = make_server("127.0.0.1", self.port, self._serve, threaded=True)
        threading.Thread(target=self._running.serve_forever, daemon=True).start()

    def cut_off(self):
        running, self._running = self._running, None
        if running:
            running.shutdown()
            running.server_close()

    def keys(self, uri):
        prefix = uri.removeprefix(f"s3://{self.bucket}/")
        return [
            each["Key"] for each in self.client.list_objects_v2(Bucket=self.bucket, Prefix=prefix).get("Contents", [])
        ]


@contextmanager
def s3_server():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = Server()
    with tempfile.TemporaryDirectory() as empty:
        settings = {
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "made-up",
            "AWS_SECRET_ACCESS_KEY": "made-up",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.port}",
            "AWS_CONFIG_FILE": f"{empty}/config",
            "AWS_SHARED_CREDENTIALS_FILE": f"{empty}/credentials",
        }
        others = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        others = {name: value for name, value in others.items() if not name.lower().endswith("_proxy")}
        with patch.dict(os.environ, others | settings, clear=True):
            server.reconnect()
            try:
                server.client = boto3.client("s3")
                server.client.create_bucket(Bucket=server.bucket)
                yield server
            finally:
                server.cut_off()
