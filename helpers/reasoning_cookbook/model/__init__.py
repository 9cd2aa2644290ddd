"""The live client, captures and replay."""
