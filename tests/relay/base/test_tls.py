"""Everything that dials out, on a Python with no CA store, against https servers with a throwaway CA."""

import asyncio
import ssl

import certifi
import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from pydantic import BaseModel

from bots.discord.adapter import DiscordAdapter
from bots.feishu.adapter import FeishuAdapter
from bots.telegram.adapter import TelegramAdapter
from bots.webhooks.hook import Hook
from bots.webhooks.wecom import WeComWebhooks
from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.plugin import Plugin, secret_path
from relay.base import Chat, UserError
from relay.base.model import Endpoint, Model, embed
from relay.base.tls import client_context
from relay.chat.adapter import Outgoing, TryAgain
from relay.chat.reply import Reply
from tests.models.stub import ModelStub, Raw
from tests.platforms.base import PATIENCE
from tests.platforms.discord import LoopbackDiscord
from tests.platforms.feishu import LoopbackFeishu
from tests.platforms.inbox import RecordingInbox, listening
from tests.platforms.proxy import proxy_to
from tests.platforms.telegram import LoopbackTelegram
from tests.platforms.webhooks import LoopbackWeCom

BOTS = {LoopbackFeishu: FeishuAdapter, LoopbackTelegram: TelegramAdapter, LoopbackDiscord: DiscordAdapter}
PUBLIC_CA = trustme.CA()


@pytest.fixture(autouse=True)
def no_ca_store(monkeypatch, tmp_path):
    """OpenSSL finds nothing where it looks, as in python.org's macOS build. PUBLIC_CA stands in for Mozilla's."""
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path / "missing"))
    assert not ssl.create_default_context().get_ca_certs()
    PUBLIC_CA.cert_pem.write_to_path(tmp_path / "mozilla.pem")
    monkeypatch.setattr(certifi, "where", lambda: str(tmp_path / "mozilla.pem"))
    client_context.cache_clear()
    yield
    client_context.cache_clear()


def signed_by(ca, *hosts):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    ca.issue_cert(*hosts or ("127.0.0.1", "localhost")).configure_cert(context)
    return context


def company_ca():
    """Like many real ones, it does not mark its constraints as critical, which RFC 5280 asks for."""
    proper = trustme.CA()
    key_pem = proper.private_key_pem.bytes()
    key, old = (
        serialization.load_pem_private_key(key_pem, None),
        x509.load_pem_x509_certificate(proper.cert_pem.bytes()),
    )
    new = x509.CertificateBuilder(old.issuer, old.subject, old.public_key(), old.serial_number)
    new = new.not_valid_before(old.not_valid_before_utc).not_valid_after(old.not_valid_after_utc)
    for extension in old.extensions:
        new = new.add_extension(extension.value, critical=False)
    return trustme.CA.from_pem(new.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM), key_pem)


def over_https(kind, tls):
    server = kind()
    server.tls = tls
    return server


async def converse(server, **changes):
    adapter = BOTS[type(server)](**server.credentials() | changes)
    try:
        await adapter.check()
        async with listening(adapter) as inbox:
            await server.say("ping")
            assert (await inbox.next_message()).text == "ping"
            await adapter.send(Outgoing(Chat(server.name, server.group), Reply("pong"), "key"))
    finally:
        await adapter.close()
    assert (await server.next_sent()).text == "pong"


def bot(kind):
    async def use(tls, tmp_path):
        async with over_https(kind, tls) as server:
            await converse(server)

    return pytest.param(use, id=kind.name)


async def webhook(tls, tmp_path):
    async with over_https(LoopbackWeCom, tls) as server:
        await WeComWebhooks({"team": Hook(server.hook_url)}).send(Outgoing(Chat("wecom", "team"), Reply("hi"), "key"))
        assert (await server.next_sent()).text == "hi"


class Word(BaseModel):
    word: str


class NoAnswer(Exception):
    pass


async def model(tls, tmp_path):
    with ModelStub({"word": "yes"}, tls=tls) as stub:
        if await asyncio.to_thread(Model((Endpoint(stub.url, "chat"),)).ask, "Say yes.", "", Word) != Word(word="yes"):
            raise NoAnswer


async def embeddings(tls, tmp_path):
    with ModelStub(Raw(200, '{"data": [{"embedding": [1]}]}'), tls=tls) as stub:
        if await asyncio.to_thread(embed, Endpoint(stub.url, "vectors"), ["yes"]) != [[1]]:
            raise NoAnswer


async def gateway(tls, tmp_path, host="localhost"):
    with ModelStub(Raw(200, '{"plugin": "sayonce", "trust": "trusted"}'), tls=tls) as stub:
        openclaw = OpenClaw(tmp_path, stub.url.replace("127.0.0.1", host), environ={})
        secret_path(openclaw).parent.mkdir()
        secret_path(openclaw).write_text("5ec2e7")
        assert Plugin(openclaw).replace("main", tmp_path, None, b"") == "trusted"


each_client = pytest.mark.parametrize("use", [*map(bot, BOTS), webhook, model, embeddings, gateway])


@each_client
async def test_a_public_certificate_is_trusted(use, tmp_path):
    await use(signed_by(PUBLIC_CA), tmp_path)


@each_client
async def test_a_companys_own_ca_is_trusted_through_ssl_cert_file(use, tmp_path, monkeypatch):
    ca = company_ca()
    ca.cert_pem.write_to_path(tmp_path / "company.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "company.pem"))
    await use(signed_by(ca), tmp_path)


@each_client
@pytest.mark.parametrize(
    ("tls", "reason"),
    [(signed_by(trustme.CA()), "unable to get local issuer"), (signed_by(PUBLIC_CA, "other.example"), "mismatch")],
    ids=["unknown CA", "another host's"],
)
async def test_an_untrusted_certificate_is_refused_and_named(use, tls, reason, tmp_path, caplog):
    with pytest.raises((UserError, NoAnswer)) as raised:
        await use(tls, tmp_path)
    said = caplog.text if raised.type is NoAnswer else str(raised.value)
    assert "certificate is not trusted" in said and reason in said and "SSL_CERT_FILE" in said
    assert "network" not in said


@pytest.mark.parametrize("kind", BOTS, ids=lambda kind: kind.name)
async def test_through_a_proxy_the_same_certificates_are_trusted_and_refused(kind):
    async with over_https(kind, signed_by(PUBLIC_CA)) as server, proxy_to(server.url) as proxy:
        await converse(server, proxy=proxy.url)
    assert b"CONNECT" in proxy.requests
    async with over_https(kind, signed_by(trustme.CA())) as server, proxy_to(server.url) as proxy:
        with pytest.raises(TryAgain, match="certificate is not trusted"):
            await converse(server, proxy=proxy.url)


@pytest.mark.parametrize("kind", [LoopbackFeishu, LoopbackDiscord], ids=lambda kind: kind.name)
async def test_a_socket_with_an_untrusted_certificate_is_refused_though_the_api_is_trusted(kind):
    async with over_https(kind, signed_by(PUBLIC_CA)) as api, over_https(kind, signed_by(trustme.CA())) as impostor:
        api_base, api.url = api.url, impostor.url  # Each server derives its socket's address from this.
        adapter = BOTS[kind](**api.credentials() | {"api_base": api_base})
        assert await adapter.check()
        with pytest.raises(TryAgain, match="certificate is not trusted"):
            await asyncio.wait_for(adapter.listen(RecordingInbox()), PATIENCE)
        await adapter.close()


async def test_the_local_gateways_own_certificate_is_accepted_for_it_alone(tmp_path):
    self_signed = signed_by(trustme.CA())
    await gateway(self_signed, tmp_path, host="127.0.0.1")
    with pytest.raises(TryAgain, match="certificate is not trusted"):
        await webhook(self_signed, tmp_path)
