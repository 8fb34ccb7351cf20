"""Arrow's clients for S3 and Google Cloud Storage: how each is set up, and what its errors mean."""

import configparser
import os
import re
from datetime import timedelta
from pathlib import Path

from pyarrow import fs

from models.errors import SweepError
from sweep.storage.address import Address
from sweep.storage.places import LOCKS

SILENT_SECONDS = 10.0  # without a byte, after which a request to S3 has failed
GCS_RETRY_SECONDS = 1  # its client would otherwise retry for a quarter of an hour, and say nothing

# Arrow gives an error's code only within its message. Where it has no name for S3's, it gives the HTTP status.
S3_CODE = re.compile(
    r"(?:When .*?: )?AWS Error (?:UNKNOWN \(HTTP status )?(-?\w+)\)? during \w+ operation: "
    r"(?:Unable to parse ExceptionName: (\w+))?"
)
GCS_CODE = re.compile(r"(?:\[Errno \d+\] )?google::cloud::Status\((\w+)")

OUTAGES = {
    *("NETWORK_CONNECTION", "REQUEST_TIMEOUT", "INTERNAL_FAILURE", "SERVICE_UNAVAILABLE", "SLOW_DOWN", "THROTTLING"),
    *("NO_SUCH_UPLOAD", "408", "429", *map(str, range(500, 600))),
    *("UNAVAILABLE", "DEADLINE_EXCEEDED", "INTERNAL", "RESOURCE_EXHAUSTED", "ABORTED", "UNKNOWN"),  # Google's
}
DENIALS = {
    *("ACCESS_DENIED", "INVALID_ACCESS_KEY_ID", "SIGNATURE_DOES_NOT_MATCH", "InvalidToken", "401", "403"),
    *("PERMISSION_DENIED", "UNAUTHENTICATED"),  # Google's
}
EXPIRIES = {"ExpiredToken", "TokenRefreshRequired"}
NO_BUCKET = {"NO_SUCH_BUCKET", "NOT_FOUND"}
WRONG_REGION = {"301", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException"}


def error_codes(error: Exception, address: Address) -> set[str]:
    """The server's own words and the folder's name are also in the message, and neither counts."""
    message = str(error).replace(f"key '{address.key}", "", 1)
    found = S3_CODE.match(message) or GCS_CODE.match(message)
    return set(filter(None, found.groups())) if found else set()


def refusal(codes: set[str]) -> str:
    """The cause and the remedy of an error that waiting will not mend."""
    if codes & EXPIRIES:
        return "the credentials have expired; renew them, and run this again"
    if codes & DENIALS:
        return "access is denied; set credentials that may list, read, write and delete there"
    if codes & WRONG_REGION:
        return "the bucket is in another region; name that in AWS_REGION"
    return "the request was rejected; check the address, and that the credentials have not expired"


def connected(address: Address) -> fs.FileSystem:
    """A client that has been let into the folder."""
    if address.scheme == "gs":
        return _admitted(_gcs(address), address)
    endpoint, region = _endpoint_and_region(address)
    try:
        return _admitted(_s3(address, endpoint, region), address)
    except OSError as error:
        if endpoint or not error_codes(error, address) & WRONG_REGION:
            raise
    # Amazon redirects a request that went to another region, and Arrow's client does not follow.
    return _admitted(_s3(address, endpoint, fs.resolve_s3_region(address.bucket)), address)


def _admitted(client: fs.FileSystem, address: Address) -> fs.FileSystem:
    """Lists a part of the folder. A policy that allows all our work may still forbid a look at the bucket itself."""
    try:
        client.get_file_info(fs.FileSelector(f"{address.bucket}/{address.joined(LOCKS).key}"))
    except OSError as error:
        codes = error_codes(error, address)
        if codes & NO_BUCKET:
            raise SweepError(f"there is no bucket {address.bucket}; create it, or check its name") from None
        if codes:  # without any, Arrow says only that the listing was empty
            raise
    return client


def _gcs(address: Address) -> fs.FileSystem:
    limit = timedelta(seconds=GCS_RETRY_SECONDS)
    return fs.GcsFileSystem(anonymous=address.anonymous, retry_time_limit=limit, **address.options)


def _s3(address: Address, endpoint: str | None, region: str) -> fs.FileSystem:
    access_key, secret_key = address.keys or (None, None)
    return fs.S3FileSystem(
        access_key=access_key,
        secret_key=secret_key,
        region=region,
        scheme=address.options.get("scheme"),
        endpoint_override=endpoint,
        request_timeout=SILENT_SECONDS,
        connect_timeout=SILENT_SECONDS,
        retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=1),  # `Bucket` retries, and says so
    )


def _endpoint_and_region(address: Address) -> tuple[str | None, str]:
    """From the address, the environment or the profile, in the order of Amazon's own tools."""
    variable, profile = os.environ.get, _profile()
    endpoint = address.options.get("endpoint_override") or variable("AWS_ENDPOINT_URL_S3")
    endpoint = endpoint or variable("AWS_ENDPOINT_URL") or profile.get("endpoint_url")
    region = address.options.get("region") or variable("AWS_REGION") or variable("AWS_DEFAULT_REGION")
    return endpoint, region or profile.get("region") or "us-east-1"


def _profile() -> dict[str, str]:
    """The settings of the current profile in ~/.aws/config, with those that its `services` has for S3."""
    path = Path(os.environ.get("AWS_CONFIG_FILE") or "~/.aws/config").expanduser()
    name = os.environ.get("AWS_PROFILE") or os.environ.get("AWS_DEFAULT_PROFILE") or "default"
    config = configparser.RawConfigParser(strict=False)
    try:
        config.read(path, encoding="utf-8")
        section = "default" if name == "default" and config.has_section("default") else f"profile {name}"
        if not config.has_section(section):
            return {}
        nested = config.get(f"services {config[section].get('services')}", "s3", fallback="")
        config.read_string(f"[{section}]\n{nested}")
    except configparser.Error, UnicodeError:  # its message would quote a line, which may be a secret
        raise SweepError(f"cannot parse {path}; mend it, or name another in AWS_CONFIG_FILE") from None
    return dict(config[section])
