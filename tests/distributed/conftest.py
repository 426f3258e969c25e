"""The one cluster that all these tests share."""

import logging

import dask
import pytest
from distributed import Client, LocalCluster


@pytest.fixture(scope="package", autouse=True)
def client():
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        # Its health pages would otherwise claim port 8787, which another cluster may hold.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    )
    # A cluster gives up on a worker that is absent 15 s after it died, as one killed again may be.
    patience = dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"})
    with patience, cluster, Client(cluster) as connected:
        yield connected
