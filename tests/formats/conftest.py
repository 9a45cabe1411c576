import tarfile

import pytest


@pytest.fixture(autouse=True)
def unpacked(request, tmp_path, monkeypatch):
    """Each test runs inside a fresh copy of its module's ARCHIVE."""
    with tarfile.open(request.path.with_name(request.module.ARCHIVE)) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
