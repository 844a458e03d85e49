import threading
import time

from distributed import LocalCluster

from kinemix.core.batch.pool import run_jobs
from tests.jobs import jobs_named


def test_a_bad_job_does_not_stop_the_others(tmp_path):
    jobs = jobs_named(tmp_path, "refuses", "crashes", "dies once", "works")
    outcomes = {job.source.name: outcome for job, outcome in run_jobs(jobs, threading.Event())}
    assert outcomes["refuses"].error == "No."
    assert "ZeroDivisionError" in outcomes["crashes"].error
    assert "terminated abruptly" in outcomes["dies once"].error
    assert outcomes["works"].written == [tmp_path / "works.bvh"]


def test_cancelling_reaches_the_running_job_and_starts_no_other(tmp_path):
    jobs, cancel = jobs_named(tmp_path, "works", "waits", *"abcdef"), threading.Event()
    for job, outcome in run_jobs(jobs, cancel):
        while not (tmp_path / "waits").exists():
            time.sleep(0.01)
        cancel.set()
        assert outcome.interrupted == (job.source.name != "works")
    assert {path.stem for path in tmp_path.glob("*.bvh")} == {"works", "waits"}


def test_a_cluster_finishes_although_a_worker_is_killed(tmp_path):
    jobs = jobs_named(tmp_path, "a", "dies once", "b", "c")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        outcomes = list(run_jobs(jobs, threading.Event(), scheduler=cluster.scheduler_address))
    assert (tmp_path / "dies once").exists()
    assert [outcome.error for _, outcome in outcomes] == [""] * 4
    assert len(list(tmp_path.glob("*.bvh"))) == 4
