"""What the doctor adds to the bus: /why, and a line in the status when the plugin is outdated."""

from functools import partial
from pathlib import Path

from relay.bus.feature import Feature
from relay.context import Context
from sayonce.doctor.gateway import plugin_finding
from sayonce.doctor.why import WHY, compose_why


def doctor_feature(context: Context, plugin_source: Path) -> Feature:
    return Feature(
        commands=[WHY],
        composers={"why": partial(compose_why, context)},
        findings=[lambda _: plugin_finding(context.openclaw, plugin_source)],
    )
