"""What the MCP tools return. The field names are public, and those of the command line's JSON."""

from pydantic import BaseModel, Field


class Rule(BaseModel):
    # Who said it and where is left out: those are an owner's account and chat.
    id: str
    text: str
    count: int = Field(description="How often the owner has said it.")
    agents: list[str] = Field(description="Empty if it is for every agent.")
    private: bool
    pinned: bool
    until: str | None


class Rules(BaseModel):
    rules: list[Rule]


class Hit(BaseModel):
    text: str
    agent: str
    date: str
    source: str
    kind: str


class Hits(BaseModel):
    message: str
    hits: list[Hit]


class Breach(BaseModel):
    rule: str
    evidence: str


class Breaches(BaseModel):
    breaches: list[Breach]
    unsure: list[Breach] = Field(default=[], exclude_if=lambda found: not found)


class Received(BaseModel):
    message: str
