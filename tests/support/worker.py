"""A real `sayso worker` process."""

from tests.support.processes import PATIENCE_SECONDS, eventually


class Worker:
    """Shares a Server's state, whether or not that server is running."""

    def __init__(self, server, *command):
        self.server, self.command = server, command or ("worker",)
        self.heartbeat = server.folder / f"{self.command[0]}-{id(self)}.heartbeat"
        self.log = self.heartbeat.with_suffix(".log")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def output(self):
        return self.log.read_text()

    def start(self):
        self.process = self.server.spawn(*self.command, "--heartbeat", self.heartbeat, log=self.log)

    def wait_for_work(self):
        self.heartbeat.unlink(missing_ok=True)
        eventually(lambda: self.heartbeat.exists() or self.process.poll() is not None)
        assert self.process.poll() is None, self.output

    def stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE_SECONDS)

    def kill(self):
        self.process.kill()
        self.process.wait()
