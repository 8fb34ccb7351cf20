"""moto's S3 server on loopback, and an environment in which a client asks nobody else."""

import logging
import os
import tempfile
from contextlib import contextmanager
from unittest.mock import patch

import boto3
from clusters import free_port
from moto.server import ThreadedMotoServer


class Server:
    """Its objects live in this process, and so outlast an outage."""

    bucket = "results"

    def __init__(self):
        self.port, self._running = free_port(), None

    @property
    def is_cut_off(self):
        return self._running is None

    def reconnect(self):
        self._running = ThreadedMotoServer("127.0.0.1", self.port, verbose=False)
        self._running.start()

    def cut_off(self):
        running, self._running = self._running, None
        if running:
            running.stop()

    def keys(self, uri):
        prefix = uri.removeprefix(f"s3://{self.bucket}/")
        return [
            each["Key"] for each in self.client.list_objects_v2(Bucket=self.bucket, Prefix=prefix).get("Contents", [])
        ]

    @contextmanager
    def checking_credentials(self):
        with patch("moto.settings.INITIAL_NO_AUTH_ACTION_COUNT", 0):
            yield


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
