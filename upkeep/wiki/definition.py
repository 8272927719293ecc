"""The wiki job's settings and defaults."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from relay.base import Text
from relay.base.setting_types import Folder, Id, Listed
from upkeep.definition import JobDefinition, JobSettings


class WikiSettings(JobSettings):
    folder: Folder = Path("wiki")
    """Where the [wiki](wiki.md) is kept."""
    categories: Annotated[tuple[Id, ...], Listed, Field(min_length=1)] = (
        "customers",
        "people",
        "products",
        "projects",
        "technology",
        "market",
        "policy",
        "operations",
    )
    """One folder for each."""


DEFINITION = JobDefinition(
    schedule="0 8 * * *",
    settings=WikiSettings,
    offer=Text("Keep a wiki page for each customer, product and topic?", "为每个客户、产品和主题维护一页百科？"),
    same_work_pattern=r"wiki|knowledge base|知[识識][库庫]|百科",
    feature="upkeep.wiki.command:wiki_feature",
)
