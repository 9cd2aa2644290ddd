"""One module a paradigm. A `# %% name` line starts the code that a notebook's cell of that name holds."""
