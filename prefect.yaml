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
