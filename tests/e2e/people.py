"""People, each with a home folder and the real binary."""
import os
import subprocess

SVOICE = os.environ["SVOICE"]


class Person:
    def __init__(self, home, program=SVOICE):
        home.mkdir()
        self.home, self.program = home, program
        self.config = home / ".config" / "svoice"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("XDG_")}
        self.env["HOME"] = str(home)

    def run(self, *words, status=0, **options):
        """Runs svoice to its end in the home folder and checks its exit status."""
        options = {"stdout": subprocess.PIPE, "text": True, "timeout": 120, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run([self.program, *map(str, words)], cwd=self.home, env=self.env,
                              stderr=subprocess.PIPE, start_new_session=True, **options)
        assert done.returncode == status, done.stderr
        return done
