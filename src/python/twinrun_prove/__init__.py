"""The Python half of `twinrun check` and `twinrun prove`. It reaches a side along with the probe."""
