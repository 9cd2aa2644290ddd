"""Tests and notebooks always replay, whatever the shell has set. Kernels inherit this environment."""

import os

for name in list(os.environ):
    if name.startswith(("ANTHROPIC_", "OPENAI_", "COOKBOOK_")):
        del os.environ[name]


def pytest_configure(config):
    if getattr(config.option, "nbval", False):
        config.option.nbval_cell_timeout = min(config.option.nbval_cell_timeout, 300)
        # A kernel named python3 that the reader installed elsewhere would not have the package.
        if not config.option.nbval_kernel_name:
            config.option.nbval_current_env = True
