"""Capture folders: the manifest, the lines, finding a reply, and older formats. Nothing here uses the network."""
