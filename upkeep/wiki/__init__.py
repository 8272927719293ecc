"""The wiki job: keeps a Markdown page for each customer, product or topic, with what agents noted about it."""
