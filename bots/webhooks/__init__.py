"""Send-only group webhooks. They import no chat SDK."""
