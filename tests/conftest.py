"""Fixtures for every test: private caches, W&B kept offline, and the real corpus where there is one."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["OMP_NUM_THREADS"] = "1"  # Test files run side by side, one on each core.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    home = tmp_path_factory.mktemp("state")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ERRANDS_CACHE", str(home / "cache"))
        patch.setenv("ERRANDS_TOKEN_FILE", str(home / "token"))
        patch.setenv("WANDB_MODE", "offline")
        patch.setenv("WANDB_ERROR_REPORTING", "false")
        for name in ("CACHE", "CONFIG", "DATA"):
            patch.setenv(f"WANDB_{name}_DIR", str(home / "wandb"))
        patch.delenv("WANDB_API_KEY", raising=False)
        yield


@pytest.fixture(scope="session")
def virtualhome_root():
    root = os.environ.get("ERRANDS_TEST_DATA")
    if not root:
        pytest.skip("set ERRANDS_TEST_DATA to a VirtualHome data folder")
    return Path(root).resolve()
