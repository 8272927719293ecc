"""`sayonce mcp`: the rules, recall, checks and proposals as tools for any MCP client."""
