"""The code of the file that `twinrun receipt --script` prints. No side gets it."""
