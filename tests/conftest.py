"""Fixtures for every test."""

import os
from pathlib import Path

import pytest

import earmark  # noqa: F401  switches dependencies' telemetry off before any test imports them

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings and the test network."""
    if not SHARED.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the real recordings in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def model(shared):
    return shared / "models" / "campplus.onnx"
