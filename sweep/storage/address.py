"""The address of a folder or file in a bucket. It may hold keys, so no error quotes it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl, unquote, urlencode

from models.errors import SweepError

OPTIONS = {"s3": ("endpoint_override", "scheme", "region"), "gs": ("endpoint_override", "scheme")}
ANONYMOUS = "anonymous"  # the only user that gs:// takes
FORM = re.compile(
    r"""(?P<scheme>\w+)://
    (?:(?P<user>[^:@/]+)(?::(?P<secret>[^@]*))?@(?!.*@))?  # with a second @, nobody could say where the secret ends
    (?P<bucket>[\w.-]+)
    (?:/(?P<path>[^?]*))?
    (?:\?(?P<query>.*))?""",
    re.VERBOSE | re.ASCII,
)


@dataclass(frozen=True)
class Address:
    scheme: str
    bucket: str
    path: str  # as it was typed, with any percent escapes
    options: Mapping[str, str]
    anonymous: bool
    keys: tuple[str, str] | None = field(repr=False)  # the access key and its secret

    @classmethod
    def parse(cls, uri: str) -> Address:
        found = FORM.fullmatch(uri)
        if not found or not uri.isprintable() or (scheme := found["scheme"].lower()) not in OPTIONS:
            raise SweepError(
                "cannot use that address; give a folder, s3://BUCKET/FOLDER or gs://BUCKET/FOLDER, with %40 for any @ "
                "but the one after the keys"
            )
        user, secret = found["user"], found["secret"]
        keys = (unquote(user), unquote(secret)) if scheme == "s3" and secret else None
        anonymous = (scheme, user, secret) == ("gs", ANONYMOUS, None)
        if user and not (keys or anonymous):
            raise SweepError(f"before its bucket, an address takes only s3://KEY:SECRET@ or gs://{ANONYMOUS}@; mend it")
        path = (found["path"] or "").rstrip("/")
        if path and {"", ".", ".."} & set(unquote(path).split("/")):
            raise SweepError("a bucket's folder cannot have an empty name, . or ..; take it out of the address")
        return cls(scheme, found["bucket"], path, _options(scheme, found["query"]), anonymous, keys)

    @property
    def key(self) -> str:
        """Its name in the bucket."""
        return unquote(self.path)

    @property
    def parent(self) -> Address:
        return replace(self, path=self.path.rpartition("/")[0])

    def joined(self, name: str) -> Address:
        escaped = name.replace("%", "%25").replace("?", "%3F")
        return replace(self, path=f"{self.path}/{escaped}".strip("/"))

    def __str__(self) -> str:
        """Without the keys. Typed again, it names the same place on the same server."""
        user = f"{ANONYMOUS}@" if self.anonymous else ""
        query = f"?{urlencode(self.options, safe=':/')}" if self.options else ""
        return f"{self.scheme}://{user}{self.bucket}/{self.path}".rstrip("/") + query


def _options(scheme: str, query: str | None) -> dict[str, str]:
    options = dict(parse_qsl(query or "", keep_blank_values=True))
    if query == "" or not all(name in OPTIONS[scheme] and value for name, value in options.items()):
        allowed = ", ".join(f"{name}=" for name in OPTIONS[scheme])
        raise SweepError(f"after its ?, an address takes only values for {allowed}; write a ? in a name as %3F")
    if options.get("scheme", "https") not in ("http", "https") or "@" in options.get("endpoint_override", ""):
        raise SweepError("an address names its server as ?endpoint_override=HOST:PORT&scheme=http or https; mend it")
    return options
