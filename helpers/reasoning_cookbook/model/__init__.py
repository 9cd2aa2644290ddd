"""What a paradigm is handed: `open_model`, the handle, the trace and the cap."""
