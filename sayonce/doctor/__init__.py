"""Read-only checks of whether the rules reach each kind of run, and if not, why."""
