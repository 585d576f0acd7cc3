"""The agent: one process at the far end of a byte stream that syncs files and runs pytest as it is told."""
