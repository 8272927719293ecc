"""The running relay: its loops and threads, the dispatcher, platform connections and leader election."""
