from bench import chaos

JOBS = 10


def test_jobs_under_repeated_kills_end_as_in_a_calm_run(tmp_path):
    calm, _ = chaos.run(f"sqlite:///{tmp_path}/calm.db", JOBS)
    found, damage = chaos.run(
        f"sqlite:///{tmp_path}/chaos.db", JOBS, kills=6, pause=0.5, lease_seconds=2
    )
    assert damage.workers and damage.servers
    assert found == calm and [number for number, *_ in found] == list(range(JOBS))
