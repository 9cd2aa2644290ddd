"""Draws finished runs. Nothing here calls a model or a tool."""
