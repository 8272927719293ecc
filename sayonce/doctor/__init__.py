"""Whether the rules reach each kind of run, and if not, why. It only looks."""
