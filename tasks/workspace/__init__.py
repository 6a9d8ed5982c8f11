"""A workspace's folders, the outputs in them, and the console."""
