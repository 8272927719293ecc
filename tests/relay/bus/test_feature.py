from dataclasses import replace

from pydantic import BaseModel

from relay.base import Text
from relay.bus.bus import Bus
from relay.bus.events import RulesSynced, SendFailed, Subscription
from relay.bus.feature import Feature, Route
from relay.bus.status import Finding
from relay.commands.command import Command
from tests.bots.test_api import client_of


class Sum(BaseModel):
    a: int
    b: int


def install(house, feature):
    house._app = replace(house.app, bus=Bus(house.app.context, [feature, *house.app.bus._features]))


async def test_a_feature_brings_validated_routes_behind_the_token_and_its_own_health(house):
    house.configure(telegram={})
    routes = [Route(method, "/sum", Sum, lambda asked: {"sum": asked.a + asked.b}) for method in ("GET", "POST")]
    install(house, Feature(routes=routes, findings=[lambda _: Finding("sums", 0, [], health={"sums": "fine"})]))
    async with client_of(house) as api:
        assert await (await api.get("/v1/sum?a=1&b=2")).json() == {"sum": 3}
        assert await (await api.post("/v1/sum", json={"a": 2, "b": 2})).json() == {"sum": 4}
        assert (await api.post("/v1/sum", json={"a": "two"})).status == 400
        assert (await api.get("/v1/sum?a=1&b=2", headers={"Authorization": "Bearer wrong"})).status == 401
        assert (await (await api.get("/healthz")).json())["sums"] == "fine"


def test_a_feature_hears_only_the_events_that_it_subscribed_to(house):
    synced, failed = [], []
    install(
        house,
        Feature(subscriptions=[Subscription(RulesSynced, synced.append), Subscription(SendFailed, failed.append)]),
    )
    house.app.bus.run_periodic_tasks()
    assert (synced, failed) == ([RulesSynced()], [])


def test_a_features_command_takes_the_place_in_help_that_it_asks_for(house):
    install(house, Feature([Command("sum", ("求和",), None, Text("Add", "相加"), lambda _: None, after="remember")]))
    assert [line.split()[0] for line in house.say("/help all").split("\n")[7:9]] == ["/sum", "/private"]
