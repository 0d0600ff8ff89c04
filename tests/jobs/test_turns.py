import asyncio

from pukeko.jobs.turns import QUANTUM_SECONDS, Ledger, Share, Turns


def order_of_service(shares, cancelled=()):
    async def contend():
        turns, served = Turns(lambda: 1), []

        async def work(name):
            await turns.take(shares[name])
            served.append(name)
            turns.give_back()

        await turns.take(Share())
        tasks = {name: asyncio.create_task(work(name)) for name in shares}
        await asyncio.sleep(0)
        turns.give_back()
        for name in cancelled:
            tasks[name].cancel()
        await asyncio.wait(tasks.values())
        return served, turns.taken

    return asyncio.run(contend())


def test_the_least_served_go_first_and_among_equals_the_oldest():
    shares = {"large": Share(0, QUANTUM_SECONDS), "new": Share(2), "begun": Share(1, 0.1)}
    assert order_of_service(shares) == (["begun", "new", "large"], 0)


def test_a_turn_is_not_lost_with_a_job_that_is_cancelled_before_or_after_getting_it():
    shares = {"granted": Share(0), "waiting": Share(1), "last": Share(2)}
    assert order_of_service(shares, cancelled=["granted", "waiting"]) == (["last"], 0)


def test_a_project_with_many_jobs_gets_no_more_than_one_with_few():
    ledger, served = Ledger(), []
    for project, seconds in [("busy", 1000), ("busy", 5)]:
        ledger.start(project)
        ledger.end(project, seconds)
    lengths = {"busy": 5, "new": 1}
    for _ in range(30):
        served.append(project := min(lengths, key=ledger.rank))
        ledger.start(project)
        ledger.end(project, lengths[project])
    # The newcomer goes first, and is owed nothing for the time before it came.
    assert served[0] == "new" and served.count("new") == 5 * served.count("busy")
