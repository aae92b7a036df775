"""The read-only dashboard: its server, its pages and its metrics."""
