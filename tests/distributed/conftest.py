"""The one cluster that all these tests share."""

import logging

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
    with cluster, Client(cluster) as connected:
        yield connected
