"""Six Prefect tasks that do nothing: the least that a run can cost."""

from prefect import flow, task


@task
def stage() -> None:
    pass


@flow(name="empty")
def empty() -> None:
    for _ in range(6):
        stage()


if __name__ == "__main__":
    empty()
