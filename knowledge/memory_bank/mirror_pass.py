"""One pass of the mirror: list, write what differs, follow the operations, and list again."""

from collections.abc import Generator, Sequence
from datetime import timedelta
from typing import TypeAlias, TypeVar

from knowledge.memory_bank.client import Client, Memory, Operation, Place, Refused, Write, format_reason
from knowledge.memory_bank.plan import Plan, rules_to_mirror
from knowledge.memory_bank.state import STATE_FILE, MirrorState, ReadBack, save_state
from relay.base import Text, UserError, counted
from relay.context import Context
from relay.rules.book import RuleBook
from relay.rules.rule import Rule
from relay.store.hosts import all_hosts

# Google allows a project 100 and 300 by default. The rest is left for the agents and for recall.
CALLS_PER_MINUTE = {"writes": 60, "reads": 180}
_MINUTE = timedelta(minutes=1)
_POLL_SECONDS = 0.5
_OPERATION_TIMEOUT = timedelta(minutes=5)
_SETTLED_CODES = (0, 5, 6)  # OK, NOT_FOUND and ALREADY_EXISTS: the next listing shows what is there.
_TOO_SLOW = Text("Google has not finished a write. It will be tried again.", "Google 一直没有完成写入，稍后会重试。")
_NOT_SHOWN = Text("Google does not list what was written.", "写入的内容没有出现在 Google 的列表里。")

T = TypeVar("T")
Steps: TypeAlias = Generator[float, None, T]
"""Work that pauses before each request, and yields how many seconds to wait."""


class MirrorPass:
    """Mirrors one revision of the rules. It never sleeps, so its caller can drop it as soon as they change."""

    def __init__(self, context: Context, client: Client, *, withdrawing: bool) -> None:
        self._context, self._client, self._withdrawing = context, client, withdrawing
        with context.database.read() as db:
            self.revision = RuleBook(db).history.revision()
            self._rules = [] if withdrawing else rules_to_mirror(db, context.now())
            self._hosts = max(1, sum(host.serving for host in all_hosts(db)))
        self._state, self._steps = MirrorState(), self._run()
        self._cause = _NOT_SHOWN
        self.has_written = False

    def step(self, state: MirrorState) -> float | None:
        """Makes at most one request. Returns the seconds to wait before the next step, or None at the end."""
        self._state = state
        return next(self._steps, None)

    def _run(self) -> Steps[None]:
        place, left = self._client.place, list[tuple[Place, Text | None]]()
        # Former places first: under another spelling of its project, one may be the present place.
        for former in [one for one in self._state.places if one != place]:
            left.append((former, (yield from self._leave(former))))
        problem = yield from self._reconcile(place, self._rules)
        # Only now is it known that a 404 meant a deleted bank, and not a wrong `api_base`.
        self._state.places = [one for one in self._state.places if (one, None) not in left]
        read_back = ReadBack(place=place, revision=self.revision, rules=len(self._rules), at=self._context.now())
        self._state.read_back = None if problem or self._withdrawing else read_back
        problems = [one for one in (problem, *(cause for _, cause in left)) if one]
        self._state.problem = Text.lines(problems) if problems else None

    def _leave(self, place: Place) -> Steps[Text | None]:
        try:
            problem = yield from self._reconcile(place, [])
        except UserError as error:
            problem = None if isinstance(error, Refused) and error.status == 404 else error.text
        return problem and Text(
            f"Rules remain in {place.parent}, scope {place.scope}. {problem.en} To leave them, delete {STATE_FILE}.",
            f"{place.parent}（scope {place.scope}）里还留有规则。{problem.zh}如不再清理，请删除 {STATE_FILE}。",
        )

    def _reconcile(self, place: Place, rules: Sequence[Rule]) -> Steps[Text | None]:
        """Tries each write once, so that one that Google refuses holds up no other. Returns what is still wrong."""
        with self._context.database.read() as db:
            plan = Plan(db, place, rules)
        tried = set[Write]()
        while True:
            writes = plan.writes((yield from self._list(place)), tried)
            if rules and place not in self._state.places:
                self._state.places.append(place)
                save_state(self._context.options.home, self._state)  # Before any write, in case we are killed.
            untried = [write for write in writes if write not in tried]
            if not (untried or self._state.operations):
                break
            for write in untried:
                tried.add(write)
                yield from self._write(place, write)
            yield from self._follow_operations()
        if not writes:
            return None
        return Text(
            f"{counted(len(writes), 'change')} failed, such as to {writes[0].memory_id}. {self._cause.en}",
            f"{len(writes)} 处改动失败，如 {writes[0].memory_id}。{self._cause.zh}",
        )

    def _list(self, place: Place) -> Steps[list[Memory]]:
        memories, token = dict[str, Memory](), ""
        while True:
            yield from self._wait_for_quota("reads")
            page = self._client.page(place, token)
            memories |= {one.id: one for one in page.memories}  # A write between two pages can repeat one.
            if not (token := page.next_token):
                return list(memories.values())

    def _write(self, place: Place, write: Write) -> Steps[None]:
        yield from self._wait_for_quota("writes")
        self._state.read_back = None
        try:
            operation = self._client.write(place, write)
        except Refused as error:
            if error.status not in (400, 404, 405, 409):
                raise
            self._cause = error.text  # Shown only if the listing agrees: another host may have been quicker.
            return
        self.has_written, self._state.problem = True, None
        if not self._is_over(operation):
            self._state.operations.append(operation.name)

    def _follow_operations(self) -> Steps[None]:
        """Those of an earlier pass too, which may yet create a rule that has since been withdrawn."""
        for name in list(self._state.operations):
            started, is_over, polls = self._context.now(), False, 0
            while not is_over and abs(self._context.now() - started) < _OPERATION_TIMEOUT:
                yield _POLL_SECONDS * min(polls, 6)
                yield from self._wait_for_quota("reads")
                polls += 1
                try:
                    is_over = self._is_over(self._client.operation(name))
                except Refused as error:
                    if error.is_temporary:
                        raise
                    is_over = True
            self._state.operations = [one for one in self._state.operations if is_over and one != name]
            if not is_over:
                raise UserError(_TOO_SLOW)

    def _is_over(self, operation: Operation) -> bool:
        if operation.error_code not in _SETTLED_CODES:
            self._cause = Text("Google says: ", "Google 的答复：").then(format_reason(operation.error))
        return operation.done or not operation.name

    def _wait_for_quota(self, kind: str) -> Steps[None]:
        """Hosts that share the database share the quota."""
        yield 0
        while True:
            now = self._context.now()
            recent = [at for at in self._state.calls.get(kind, []) if at <= now <= at + _MINUTE]
            if len(recent) < max(1, CALLS_PER_MINUTE[kind] // self._hosts):
                self._state.calls[kind] = [*recent, now]
                return
            yield (recent[0] + _MINUTE - now).total_seconds() + _POLL_SECONDS
