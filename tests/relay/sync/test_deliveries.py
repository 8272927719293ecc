from relay.base import Text
from relay.sync.deliveries import CROWDED, Delivery, DeliveryState, load_deliveries, store_deliveries


def test_deliveries_are_loaded_as_they_were_stored(house):
    failed = Delivery(DeliveryState.FAILED, 4, (1, 3), True, Text("it is full", "它满了"), {CROWDED: 2}, (2,))
    stored = {("h", "pm", "AGENTS.md"): failed, ("h", "ops", "AGENTS.md"): failed, ("h", "pm", "SOUL.md"): Delivery()}
    with house.app.context.database.write() as db:
        store_deliveries(db, stored)
        assert load_deliveries(db) == stored
