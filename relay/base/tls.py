"""The TLS context of every outgoing connection, and the wording for a certificate that it refuses."""

import ssl
from functools import cache

from relay.base.text import Text


@cache
def client_context() -> ssl.SSLContext:
    """A context that trusts Python's CAs (or SSL_CERT_FILE's) and Mozilla's: python.org's macOS build has none.

    It is shared, so do not change it. truststore is avoided: it holds one lock through each blocking handshake.
    """
    import certifi  # Slow to import, and most commands open no connection.

    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Python 3.13 turned it on, and many companies' CAs fail it.
    return context


def certificate_fault(error: BaseException | None) -> Text | None:
    """Why a certificate was refused, and the fix, if that is what any library's error comes down to."""
    while error and type(error) is not ssl.SSLCertVerificationError:  # aiohttp's subclass lacks the reason.
        error = error.__context__ or error.__cause__
    if not isinstance(error, ssl.SSLCertVerificationError):
        return None
    reason = error.verify_message.rstrip(".")
    return Text(
        f"The server's TLS certificate is not trusted ({reason}). Check the address and this machine's clock. "
        "If your own CA or a proxy signs it, set SSL_CERT_FILE to that CA's PEM file.",
        f"服务器的 TLS 证书不受信任（{reason}）。请检查地址和本机时间；"
        "如果证书由自己的 CA 或代理签发，请把 SSL_CERT_FILE 设为该 CA 的 PEM 文件。",
    )
