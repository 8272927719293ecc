"""`sayonce mcp`."""

from relay.base import Text, UserError
from relay.base.privacy import Audience
from sayonce.terminal.terminal import Terminal


def serve_mcp(terminal: Terminal, agent: str, *, private: bool) -> None:
    """Runs until the client closes standard input."""
    try:
        from bots.mcp.server import mcp_server
    except ImportError as error:
        if (error.name or "").partition(".")[0] != "mcp":
            raise
        raise UserError(
            Text(
                "The MCP server needs the MCP SDK. Install sayonce again, with the extra: sayonce[mcp]",
                "MCP 服务需要 MCP SDK。请带上扩展重新安装：sayonce[mcp]",
            )
        ) from None
    app = terminal.app
    mcp_server(app.context, app.recall, app.compliance.rules, agent, Audience.of_chat(private=private)).run("stdio")
