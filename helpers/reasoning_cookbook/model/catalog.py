"""Names that released programs import from here. Ask a model's profile instead: nothing of ours uses these."""

from reasoning_cookbook.profiles import DEFAULT_MODEL, Price, profile_of, usage_of, worst_case

__all__ = ["DEFAULT_MODEL", "facts_about", "is_claude", "thinks_adaptively", "usage_of", "worst_case"]


def is_claude(model: str) -> bool:
    return model.startswith("claude")


def thinks_adaptively(model: str) -> bool:
    return profile_of(model).thinking == "efforts"


def facts_about(model: str) -> Price | None:
    return profile_of(model).price
