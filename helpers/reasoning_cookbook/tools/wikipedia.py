"""Wikipedia as a tool, through the MediaWiki Action API. Nothing is sent until a model calls it."""

import json
import urllib.request
from typing import Any
from urllib.parse import urlencode, urlsplit

from reasoning_cookbook.core import Tool, ToolError
from reasoning_cookbook.tools.definition import tool

_TIMEOUT_SECONDS = 20
_OTHER_TITLES = 4


def wikipedia_search(contact: str, api_url: str = "https://en.wikipedia.org/w/api.php") -> Tool:
    """A `wikipedia` tool. `contact` is your email or web address, which Wikimedia asks for in the User-Agent.

    The model's search words go to that site. Its text is under CC BY-SA, in your captures too.
    """
    if not contact.strip() or not (contact.isascii() and contact.isprintable()):
        raise ValueError("contact must be an email or web address, in ASCII on one line.")
    address = urlsplit(api_url)
    if address.scheme not in ("http", "https"):
        raise ValueError(f"api_url must look like https://de.wikipedia.org/w/api.php, not {api_url!r}.")
    is_local = address.hostname in ("127.0.0.1", "::1", "localhost")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({} if is_local else None))

    def query(**parameters: object) -> Any:
        url = f"{api_url}?{urlencode({'action': 'query', 'format': 'json', 'formatversion': 2, **parameters})}"
        request = urllib.request.Request(url, headers={"User-Agent": f"reasoning-cookbook ({contact})"})
        try:
            with opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                answer = json.load(response)
        except (OSError, ValueError) as error:
            raise ToolError(f"Wikipedia did not answer: {error}") from None
        if "error" in answer:  # It comes with status 200.
            raise ToolError(f"Wikipedia refused the search: {answer['error'].get('info')}")
        return answer["query"]

    @tool(external=True)
    def wikipedia(words: str) -> str:
        """The opening of the Wikipedia article that best matches the words, and other titles that match."""
        found = query(list="search", srsearch=words, srlimit=1 + _OTHER_TITLES, srinfo="suggestion", srprop="")
        if not found["search"]:
            suggestion = found.get("searchinfo", {}).get("suggestion")
            return "Nothing found." + (f" Similar: {suggestion}." if suggestion else "")
        best, *others = found["search"]
        (page,) = query(prop="extracts", pageids=best["pageid"], exintro=1, explaintext=1, exchars=1200)["pages"]
        also = f"\nOther articles: {'; '.join(other['title'] for other in others)}." if others else ""
        return f"[{best['title']}] {page.get('extract') or 'This article has no opening text.'}{also}"

    return wikipedia
