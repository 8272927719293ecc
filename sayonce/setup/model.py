"""Offers a model, the agents' own first, and tries it at once."""

from pydantic import BaseModel, ValidationError

from relay.agents.openclaw.plugin import GatewayBusy, Plugin, RouteMissing
from relay.agents.openclaw.plugin_install import plugin_installed
from relay.base import Text, UserError
from relay.base.model import Model, ModelUnavailable, NoUsableAnswer
from relay.base.model_backend import OverDailyCap
from relay.base.model_settings import ModelSettings
from relay.bus.model import NO_MODEL, format_offer, mark_offered
from relay.store.model_meter import format_cap_reached
from sayonce.config.save import save
from sayonce.doctor.gateway import outdated_plugin
from sayonce.terminal.prompts import ask, can_ask, confirm, wait_until
from sayonce.terminal.terminal import Terminal
from sayonce.wiring.app import configured_model

_RELOAD_SECONDS = 30
_BORROW = Text("Borrow your agents' models?", "要借用 Agent 的模型吗？")
_KEEP = Text("Switch it on anyway, for when it answers?", "仍然开启，等它可用时再使用吗？")
_NOT_ASKED = Text(
    "It is off. To switch it on: sayonce init --set model.use=openclaw",
    "目前没有开启。如需开启：sayonce init --set model.use=openclaw",
)
_INTRO = Text(
    "\nYou can name a model. Without any, sayonce notices fewer corrections, and writes plainer briefings and "
    "journals. It is sent your agents' conversations and notes.\n"
    "Any OpenAI-compatible address works, such as Ollama's http://localhost:11434/v1",
    "\n可以指定一个模型。不配模型时，sayonce 能发现的纠正较少，简报和日志也更简单。Agent 的对话和笔记会发给它。\n"
    "任何兼容 OpenAI 的地址都可以，比如 Ollama 的 http://localhost:11434/v1",
)
_ADDRESS = Text("  The model's address, saved as model.base_url", "  模型的接口地址，将保存为 model.base_url")
_NAME = Text("  Its name there, saved as model.name", "  模型名称，将保存为 model.name")
_KEY = Text("  Its key, if it needs one, saved as model.api_key", "  密钥，没有可不填，将保存为 model.api_key")
_MALFORMED = Text(
    "It needs an address that begins with http:// or https://, and a name.",
    "需要以 http:// 或 https:// 开头的地址和模型名。",
)


class _Greeting(BaseModel):
    hello: str


def offer_model(terminal: Terminal) -> bool:
    """False if the settings name one that does not answer."""
    context = terminal.context
    if context.model:
        if context.model.borrows:
            terminal.say(Text.verbatim(""), format_offer(context.options.daily_calls))
        return _test_model(terminal, context.model)
    if context.model.borrows:  # With no agent to borrow from, which the closing check reports.
        return False
    if not (_offer_borrowed(terminal) or _offer_endpoint(terminal)):
        terminal.say(NO_MODEL)
    return True


def _offer_borrowed(terminal: Terminal) -> bool:
    """Whether it was switched on. Only an answer to the question does that, never --yes."""
    context = terminal.context
    model = context.metered(configured_model(ModelSettings(use="openclaw")))
    if not (model and plugin_installed(context.openclaw)):
        return False
    terminal.say(Text.verbatim(""), format_offer(context.options.daily_calls))
    if not can_ask():
        terminal.say(_NOT_ASKED)
        return False
    is_wanted = confirm(terminal, _BORROW, default=True)
    with context.database.write() as db:
        mark_offered(db)
    if is_on := is_wanted and (_test_model(terminal, model) or confirm(terminal, _KEEP)):
        save(terminal.app.home, {"model.use": "openclaw"})
    return is_on


def _offer_endpoint(terminal: Terminal) -> bool:
    """Whether one was saved."""
    if can_ask():
        terminal.say(_INTRO)
    while url := ask(terminal, _ADDRESS):
        answers = {"base_url": url, "name": ask(terminal, _NAME)}
        answers["api_key"] = ask(terminal, _KEY, hidden=True)
        try:
            settings = ModelSettings.model_validate(answers)
        except ValidationError:
            terminal.failure(_MALFORMED)
            continue
        if _test_model(terminal, terminal.context.metered(configured_model(settings))):
            save(terminal.app.home, {f"model.{key}": value for key, value in answers.items() if value})
            return True
    return False


def _test_model(terminal: Terminal, model: Model) -> bool:
    name = model.name
    if model.borrows and not any(outdated_plugin(terminal.context.openclaw)):
        wait_until(lambda: not _is_loading(terminal), _RELOAD_SECONDS)
    try:
        model.answer("Say hello.", {}, _Greeting, use_cache=False)
    except OverDailyCap:
        untried = Text(f"The model {name} was not tried: ", f"没有测试模型 {name}：")
        terminal.failure(untried.then(format_cap_reached(terminal.context.options.daily_calls)))
        return False
    except (ModelUnavailable, NoUsableAnswer):
        terminal.failure(
            Text(f"The model {name} did not answer. The line above says why.", f"模型 {name} 没有回答，原因见上一行。")
        )
        return False
    terminal.success(Text(f"The model {name} answers.", f"模型 {name} 可用。"))
    return True


def _is_loading(terminal: Terminal) -> bool:
    """A gateway takes a moment to load a plugin that was just installed. Before 2026.8 it must be restarted."""
    context = terminal.context
    try:
        Plugin(context.openclaw).check_model(next(one.id for one in context.team.in_openclaw))
    except RouteMissing:
        return not context.openclaw.is_before_2026_8()
    except UserError as error:
        return isinstance(error, GatewayBusy)
    return False
