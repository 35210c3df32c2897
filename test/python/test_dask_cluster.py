"""Dask arrays on a cluster of two processes, on loopback."""

import os
import signal

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import scanfold as sf

CHUNKS = ((300, 0, 1, 450, 249, 0), (40, 24))


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with LocalCluster(**options, dashboard_address=None) as cluster, Client(cluster) as client:
        yield client


def compare(client, lazy, x):
    calls = [
        lambda a: sf.var(a + 1e9),
        lambda a: sf.argmax(a, 0),
        lambda a: sf.cumsum(a, 0, reverse=True),
    ]
    for actual, call in zip(
        client.compute([f(lazy) for f in calls], sync=True), calls, strict=True
    ):
        np.testing.assert_allclose(actual, call(x), rtol=1e-12)


def test_uneven_and_empty_chunks(client):
    x = np.random.default_rng(0).random((1000, 64))
    compare(client, da.from_array(x, CHUNKS), x)


def test_a_worker_holds_few_chunks(client):
    class Peak(WorkerPlugin):
        def setup(self, worker):
            self.worker, worker.peak_bytes = worker, 0

        def transition(self, *args, **kwargs):
            self.worker.peak_bytes = max(self.worker.peak_bytes, self.worker.state.nbytes)

    client.register_plugin(Peak(), name="peak")
    chunk = 2**15
    x = da.ones(96 * chunk, chunks=chunk)
    assert sf.mean(sf.cumsum(x, reverse=True)).compute() == (x.size + 1) / 2
    peak = max(client.run(lambda dask_worker: dask_worker.peak_bytes).values())
    assert 0 < peak <= 20 * chunk * x.itemsize


def test_a_worker_is_killed(client, tmp_path):
    def kill_once(chunk, block_id):
        if block_id == (3, 1) and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return chunk

    x = np.random.default_rng(1).random((1000, 64))
    compare(client, da.from_array(x, CHUNKS).map_blocks(kill_once, meta=x[:0, :0]), x)
    assert (tmp_path / "killed").exists()
