"""Network namespaces that can each reach a hub, and not one another."""
import contextlib
import os
import subprocess


def ip(namespace, *commands):
    subprocess.run(["ip", "-n", namespace, "-batch", "-"], text=True, check=True,
                   input="\n".join(commands) + "\n")


@contextlib.contextmanager
def star(spokes):
    """Gives the words that run a command in the hub and in each spoke, and the hub's addresses."""
    hub, *ends = names = [f"svoice-{os.getpid()}-star{i}" for i in range(spokes + 1)]
    try:
        for name in names:
            subprocess.run(["ip", "netns", "add", name], check=True)
            ip(name, "link set lo up")
        for i, end in enumerate(ends):
            ip(hub, f"link add to{i} type veth peer name eth netns {end}",
               f"address add 10.{i}.0.1/24 dev to{i}", f"link set to{i} up")
            ip(end, f"address add 10.{i}.0.2/24 dev eth", "link set eth up")
        yield ([("ip", "netns", "exec", name) for name in names],
               [f"10.{i}.0.1" for i in range(spokes)])
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], capture_output=True)
