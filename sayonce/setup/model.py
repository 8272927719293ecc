"""Offers a model, and tries it at once."""

from pydantic import BaseModel, ValidationError

from relay.base import Text
from relay.base.model import Endpoint, Model
from relay.base.model_settings import ModelSettings
from sayonce.config.save import save
from sayonce.terminal.prompts import ask, can_ask
from sayonce.terminal.terminal import Terminal

_INTRO = Text(
    "\nA model is optional. It gives the briefing a lead, and writes better journals. It is sent your agents' notes.\n"
    "Any OpenAI-compatible address works, such as Ollama's http://localhost:11434/v1",
    "\n模型可以不配。配了之后，简报会有导语，日志也写得更好；Agent 的笔记会发给它。\n"
    "任何兼容 OpenAI 的地址都可以，比如 Ollama 的 http://localhost:11434/v1",
)
_MALFORMED = Text(
    "It needs an address that begins with http:// or https://, and a name.",
    "需要以 http:// 或 https:// 开头的地址和模型名。",
)


class _Greeting(BaseModel):
    hello: str


def offer_model(terminal: Terminal) -> bool:
    """False if the settings name one that does not answer."""
    if model := terminal.context.options.model:
        return _test_model(terminal, model)
    if can_ask():
        terminal.say(_INTRO)
    while url := ask(terminal, Text.verbatim("  model.base_url")):
        answers = {"base_url": url, "name": ask(terminal, Text.verbatim("  model.name"))}
        answers["api_key"] = ask(terminal, Text.verbatim("  model.api_key"), hidden=True)
        try:
            timeout = ModelSettings.model_validate(answers).timeout
        except ValidationError:
            terminal.failure(_MALFORMED)
            continue
        if _test_model(terminal, Model((Endpoint(**answers),), timeout)):
            save(terminal.app.home, {f"model.{key}": value for key, value in answers.items() if value})
            break
    return True


def _test_model(terminal: Terminal, model: Model) -> bool:
    name = model.endpoints[0].name
    if model.ask("Say hello.", {}, _Greeting) is not None:
        terminal.success(Text(f"The model {name} answers.", f"模型 {name} 可用。"))
        return True
    terminal.failure(
        Text(f"The model {name} did not answer. The line above says why.", f"模型 {name} 没有回答，原因见上一行。")
    )
    return False
