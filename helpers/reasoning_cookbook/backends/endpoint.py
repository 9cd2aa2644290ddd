"""Where live calls go, and with which key."""

import getpass
import hashlib
import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from reasoning_cookbook.backends.faults import LiveError

ANTHROPIC_URL = "https://api.anthropic.com"


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str = field(repr=False)

    @property
    def own_server(self) -> bool:
        return is_own_server(self.url)

    @property
    def digest(self) -> str:
        """Tells this server from another, and does not give away its address."""
        return hashlib.sha256(self.url.replace("//localhost", "//127.0.0.1").encode()).hexdigest()[:16]


def is_own_server(base_url: str | None) -> bool:
    return (base_url or ANTHROPIC_URL).rstrip("/") != ANTHROPIC_URL


def choose_endpoint(base_url: str | None, api_key: str | None) -> Endpoint:
    """The key in the environment is for Anthropic's API alone. Another server gets only a key passed for it."""
    url = (base_url or ANTHROPIC_URL).rstrip("/")
    if urlsplit(url).scheme not in ("http", "https") or not urlsplit(url).hostname:
        raise ValueError(f"The base URL must look like http://127.0.0.1:11435, not {base_url!r}.")
    if is_own_server(url):
        return Endpoint(url, api_key or "local")
    return Endpoint(url, api_key or os.environ.get("ANTHROPIC_API_KEY") or _ask_for_key())


def _ask_for_key() -> str:
    try:
        key = getpass.getpass("Anthropic API key: ").strip()
    except (EOFError, NotImplementedError):  # No terminal, or a kernel that cannot ask.
        key = ""
    if not key:
        raise LiveError(
            "A live run on Claude needs a key. Set ANTHROPIC_API_KEY, or try `reasoning-cookbook local-model`."
        )
    return key
