# The deployments that `caltrop serve` offers, for a work pool:
#   prefect work-pool create caltrop --type process
#   prefect deploy --prefect-file deployments/prefect.yaml --all
# Paths are the worker's. It reads CALTROP_STORE, CALTROP_RAY_ADDRESS and CALTROP_SHARED.
name: caltrop

# The flows are installed on the worker, so there is no code to fetch.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: /data

deployments:
  - name: run-a-study
    entrypoint: caltrop_flows.study.study_flow
    work_pool: {name: caltrop}

  - name: audit-a-suspect
    entrypoint: caltrop_flows.audit.audit_flow
    work_pool: {name: caltrop}

  - name: discover-caltrops
    entrypoint: caltrop_flows.discover.discover_flow
    work_pool: {name: caltrop}

  - name: rerun-on-new-families
    entrypoint: caltrop_flows.families.families_flow
    work_pool: {name: caltrop}
    parameters: {study: study.yaml, families: families.yaml}
    concurrency_limit: {limit: 1, collision_strategy: CANCEL_NEW}
    # Switch it on in the UI, once both files are there.
    schedules:
      - {cron: "0 3 * * *", active: false}
