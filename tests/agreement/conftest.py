import pytest


@pytest.fixture(autouse=True)
def quick_starts(home, monkeypatch):
    """Hundreds of tiny runs are mostly start-up: loading certificates, and Go's collector."""
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(home))
    monkeypatch.setenv("GOGC", "off")
