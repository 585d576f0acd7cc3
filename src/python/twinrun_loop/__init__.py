"""The plugin for --watch."""
