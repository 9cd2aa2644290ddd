"""Where live calls go, with which key, and what that server says about itself."""

import getpass
import hashlib
import json
import os
import re
import urllib.error
import urllib.request
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from reasoning_cookbook.core import Halt

ANTHROPIC_URL = "https://api.anthropic.com"


class LiveError(Halt):
    """A fault of the live service that waiting will not mend."""


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str = field(repr=False)

    @property
    def own_server(self) -> bool:
        return is_own_server(self.url)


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


def fetch_json(url: str, body: dict[str, Any] | None = None, timeout: float = 30) -> Any:
    """A request that no proxy setting can divert."""
    request = urllib.request.Request(url, json.dumps(body).encode() if body else None)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=timeout) as response:
        return json.load(response)


def describe_ollama_model(url: str, model: str) -> dict[str, Any]:
    """The manifest's facts about the model. Empty if the server is not Ollama."""
    try:
        version = fetch_json(f"{url}/api/version")["version"]
    except (urllib.error.HTTPError, ValueError, KeyError, TypeError):
        return {}
    except OSError as error:
        raise LiveError(f"No server answers at {url} ({error}). `reasoning-cookbook local-model` starts one.") from None
    try:
        shown = fetch_json(f"{url}/api/show", {"model": model})
    except OSError as error:
        raise LiveError(f"The Ollama server at {url} cannot show a model called {model!r} ({error}).") from None
    sampling: dict[str, Any] = {}
    for name, value in sorted(re.findall(r"^(\w+) +(.*)$", shown.get("parameters", ""), re.MULTILINE)):
        sampling[name] = [*sampling.get(name, []), value.strip('"')] if name == "stop" else json.loads(value)
    weights = re.search(r"Weights: (\S+)", shown.get("license", ""))
    return {
        "server": f"Ollama {version}",
        "weights": weights[1] if weights else None,
        "quantisation": shown.get("details", {}).get("quantization_level"),
        "template_sha256": hashlib.sha256(shown.get("template", "").encode()).hexdigest(),
        "context_length": sampling.pop("num_ctx", None),
        "sampling": sampling,
    }
