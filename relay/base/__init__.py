"""What every layer needs: text in two languages, errors, redaction, the model client, the clock, locks and options."""
