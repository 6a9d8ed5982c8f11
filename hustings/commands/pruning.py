"""Free the disk of what no run needs."""

import sys

from tasks.workspace.folders import Workspace


def prune(*, dry_run: bool = False, yes: bool = False) -> None:
    """Show, then delete, old downloads, text, tokens and checkpoints. Every version's weights stay.

    Args:
        dry_run: Only show them.
        yes: Do not ask first. Only a terminal is asked.
    """
    from rich.filesize import decimal

    from tasks.tracking.pruning import prunable, remove, size_of

    workspace = Workspace.current()
    sizes = {path: size_of(path) for path in prunable(workspace)}
    for path, size in sizes.items():
        print(
            f"{decimal(size):>10}  {path.relative_to(workspace.home) if path.is_relative_to(workspace.home) else path}"
        )
    total = decimal(sum(sizes.values()))

    if not sizes:
        print("There is nothing to prune.")
    elif dry_run or not (
        yes or not sys.stdin.isatty() or input(f"Delete these {total}? [y/N] ").lower().startswith("y")
    ):
        print(f"Nothing was deleted. Pruning would free {total}.")
    else:
        # A run may have begun while the question stood.
        freed = [path for path in prunable(workspace) if path in sizes]
        for path in freed:
            remove(path)
        print(f"Freed {decimal(sum(sizes[path] for path in freed))}.")
