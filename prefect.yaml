# `hustings up` deploys this file.
name: hustings

# Workers have Hustings installed, so there is no code to fetch, and each run starts in an empty folder.
pull: []

deployments:
  - name: default
    description: Train a recipe on a CPU worker, and register the model.
    entrypoint: flows.ingest_train.ingest_train
    work_pool:
      name: cpu

  - name: weekly
    description: Retrain the speeches every Monday, if they have changed. `hustings schedule weekly` switches it on.
    entrypoint: flows.ingest_train.ingest_train
    work_pool:
      name: cpu
    schedules:
      - slug: weekly
        cron: 0 3 * * 1
        timezone: UTC
        active: false

  - name: gpu
    description: Prepare the data on a CPU worker, then train and evaluate on a GPU worker.
    entrypoint: flows.ingest_train.ingest_train
    parameters:
      pool: gpu
    work_pool:
      name: cpu

  - name: default
    description: Train a recipe under several settings, and register the best.
    entrypoint: flows.sweep.sweep
    work_pool:
      name: cpu

  # The flows above hand their training to these.
  - name: cpu
    entrypoint: flows.train_evaluate.train_evaluate
    work_pool:
      name: cpu

  - name: gpu
    entrypoint: flows.train_evaluate.train_evaluate
    parameters:
      pool: gpu
    work_pool:
      name: gpu
