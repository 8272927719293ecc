"""Messages in and out, as they are stored: de-duplication, owners, the outbox and notices."""
