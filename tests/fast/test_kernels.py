"""The disk cache, through a small package of kernels in a temporary folder."""

import errno
import importlib
import sys

import pytest
from numba.core import caching

import lassoref
from lassoref import kernels

OUTER = """
from lassoref.kernels import kernel
from lassoref.inner_probe import inner
@kernel
def outer(x):
    return inner(x)
"""
INNER = "from lassoref.kernels import helper\n@helper\ndef inner(x):\n    return x + {}\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports the kernels as a new process would, with the inner one adding `amount`."""
    monkeypatch.setattr(lassoref, "__path__", [*lassoref.__path__, str(tmp_path)])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(kernels, "_explained", False)
    monkeypatch.setattr(caching.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "outer_probe.py").write_text(OUTER)

    def load(amount):
        (tmp_path / "inner_probe.py").write_text(INNER.format(amount))
        importlib.invalidate_caches()
        kernels._sources.cache_clear()
        forget()
        return importlib.import_module("lassoref.outer_probe").outer

    def forget():
        for name in ("outer_probe", "inner_probe"):
            sys.modules.pop(f"lassoref.{name}", None)
            vars(lassoref).pop(name, None)

    yield load
    forget()


def refuse(code):
    def write(*_):
        raise OSError(code, "refused")

    return write


def test_is_cached_until_a_callee_changes(load):
    assert load(1)(1) == 2
    again = load(1)
    assert again(1) == 2 and again.stats.cache_hits
    assert load(5)(1) == 6


def test_works_where_no_folder_is_writable(load, monkeypatch, caplog):
    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse(errno.EROFS))
    assert load(1)(1) == 2 and "NUMBA_CACHE_DIR" in caplog.text


def test_a_full_disk_is_explained_and_leaves_no_stale_code(load, monkeypatch, caplog):
    assert load(1)(1) == 2
    monkeypatch.setattr(caching.IndexDataCacheFile, "_save_data", refuse(errno.ENOSPC))
    assert load(5)(1) == 6 and "NUMBA_CACHE_DIR" in caplog.text
    assert load(5)(1) == 6


def test_a_damaged_cache_is_rebuilt(load, tmp_path):
    assert load(1)(1) == 2
    for file in tmp_path.rglob("*.nb?"):
        file.write_bytes(b"")
    assert load(1)(1) == 2
    again = load(1)
    assert again(1) == 2 and again.stats.cache_hits
