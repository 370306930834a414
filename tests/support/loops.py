import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import wraps


def on_a_loop(test):
    """Runs an async test on another thread, since Playwright keeps a loop running on the main one."""

    @wraps(test)
    def run(**fixtures):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, asyncio.wait_for(test(**fixtures), 30)).result()

    return run
