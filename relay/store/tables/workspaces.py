"""The agents, and what their files hold."""

from sqlalchemy import JSON, Boolean, Column, Date, ForeignKey, Index, Integer, LargeBinary, Table, Text

from relay.store.tables.base import UtcDateTime, fingerprint_index, metadata

# The ids that may stand in our start markers: this database's own, and those of blocks it has adopted.
identities = Table(
    "identities",
    metadata,
    Column("id", Text, primary_key=True),
    Column("adopted", Boolean, nullable=False),
)

agents = Table(
    "agents",
    metadata,
    Column("host", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("name", Text, nullable=False),
    Column("aliases", JSON, nullable=False),
    Column("workspace", Text, nullable=False),
    Column("in_openclaw", Boolean, nullable=False),
    Column("prompt_limit", Integer, nullable=False),
    Column("open_to_others", JSON(none_as_null=True)),
    Column("runtime", Text),  # The name that `sayonce connect` was given. Null for an agent with a workspace.
)

# The last roster that OpenClaw's config declared, for the day that file is emptied or broken.
rosters = Table(
    "rosters",
    metadata,
    Column("host", Text, primary_key=True),
    Column("config_path", Text, primary_key=True),
    Column("agents", JSON, nullable=False),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("host", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("file", Text, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("numbers", JSON, nullable=False),
    Column("created", Boolean, nullable=False),
    Column("warnings", JSON, nullable=False),
    Column("dropped", JSON, nullable=False),
    Column("remark", JSON(none_as_null=True)),
)

# Each agent's own text in MEMORY.md as we last saw it.
memory_copies = Table(
    "memory_copies",
    metadata,
    Column("host", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

# What we remember of each agent's .learnings. The columns are described in `knowledge.learnings.state`.
learnings_read = Table(
    "learnings_read",
    metadata,
    Column("host", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("settled", JSON, nullable=False),
    Column("made_file", Boolean, nullable=False),
    Column("made_folder", Boolean, nullable=False),
)

# The entries of each agent's distilled block, past and present. See `relay.sync.distilled.entry`.
distilled = Table(
    "distilled",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("host", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("topic", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("day", Date, nullable=False),
    Column("source", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("finished_on", Date),
    Column("proposal", Integer, ForeignKey("proposals.number"), index=True),
    Column("fingerprint", Text, nullable=False),
    Column("revision", Integer, nullable=False, index=True),
    Index("ix_distilled_shelf", "host", "agent", "state", "day"),
    fingerprint_index("distilled"),
)

# The lines of notes that the model has been asked about, since it would answer differently a second time.
distilled_lines = Table(
    "distilled_lines",
    metadata,
    Column("digest", Text, primary_key=True),
)

# The days that distillation has begun and not finished. `failures` counts the model's unusable answers.
undistilled_days = Table(
    "undistilled_days",
    metadata,
    Column("host", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("since", UtcDateTime, nullable=False),
    Column("failures", Integer, nullable=False),
)

# What distillation will propose once the day's limit allows. See `upkeep.distill.candidate`.
held_proposals = Table(
    "held_proposals",
    metadata,
    Column("host", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("since", UtcDateTime, nullable=False),
    Column("candidate", JSON, nullable=False),
)
