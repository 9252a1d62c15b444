"""Two homes behind NAT routers and an internet between them, in network namespaces.

    home "a" 10.1.0.2 - router 198.51.100.11 -+- router 198.51.100.12 - home "b" 10.2.0.2
                                    coturn 198.51.100.1
"""
import contextlib
import ctypes
import os
import re
import shutil
import subprocess
import time

SERVER = "198.51.100.1"
USER, PASSWORD = "alice", "correct horse"

RULES = """
flush ruleset
table ip home {
    chain leave { type nat hook postrouting priority 100; oifname "wan" masquerade %s; }
    chain enter { type filter hook input priority 0; iifname "wan" ct state new drop; }
    chain cross { type filter hook forward priority 0; iifname "wan" ct state new drop; }
    chain restrict { type filter hook forward priority 1; %s }
}
"""
CLONE_NEWNET = 0x40000000


def why_impossible():
    if os.geteuid() != 0:
        return "network namespaces need root"
    for program, package in ("ip", "iproute2"), ("nft", "nftables"), ("turnserver", "coturn"):
        if not shutil.which(program):
            return f"{package} is not installed"
    if subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        return "this system allows no network namespaces"
    return None


class Homes:
    NAMES = "internet", "router-a", "router-b", "a", "b"

    def __init__(self, folder, has_coturn=True):
        self.folder, self.has_coturn, self.coturn = folder, has_coturn, None
        self.outside = {"a": "198.51.100.11/24", "b": "198.51.100.12/24"}
        self._changes = 0

    def inside(self, name):
        """The words that run a command in that namespace."""
        return "ip", "netns", "exec", self._namespace(name)

    @contextlib.contextmanager
    def entered(self, name):
        """Sockets that this thread makes meanwhile are in that namespace."""
        def enter(file):
            assert ctypes.CDLL(None).setns(file.fileno(), CLONE_NEWNET) == 0

        with open("/proc/thread-self/ns/net") as before, \
             open(f"/run/netns/{self._namespace(name)}") as inside:
            enter(inside)
            try:
                yield
            finally:
                enter(before)

    def _namespace(self, name):
        return f"svoice-{os.getpid()}-{name}"

    def ip(self, name, *commands):
        subprocess.run(["ip", "-n", self._namespace(name), "-batch", "-"], text=True, check=True,
                       input="\n".join(commands) + "\n")

    def __enter__(self):
        try:
            self._build()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.coturn:
            self.coturn.kill()
            self.coturn.wait()
        for name in self.NAMES:
            subprocess.run(["ip", "netns", "delete", self._namespace(name)], capture_output=True)

    def _build(self):
        for name in self.NAMES:
            subprocess.run(["ip", "netns", "add", self._namespace(name)], check=True)
            self.ip(name, "link set lo up")
        # As on a real server, private addresses have a route, to nowhere. Without one, coturn
        # takes the error for a broken socket and drops the allocation.
        self.ip("internet", "link add net type bridge", f"address add {SERVER}/24 dev net",
                "link set net up", "route add default via 198.51.100.254")
        for number, home in enumerate("ab", 1):
            router = f"router-{home}"
            self.lay_cable(home)
            self.ip(router,
                    f"link add lan type veth peer name eth netns {self._namespace(home)}",
                    f"address add {self.outside[home]} dev wan", "link set wan up",
                    f"address add 10.{number}.0.1/24 dev lan", "link set lan up",
                    f"route add default via {SERVER}")
            self.ip("internet", f"link set to-{home} master net up")
            self.ip(home, f"address add 10.{number}.0.2/24 dev eth", "link set eth up",
                    f"route add default via 10.{number}.0.1")
            subprocess.run([*self.inside(router), "sh", "-c",
                            "echo 1 >/proc/sys/net/ipv4/ip_forward"], check=True)
        self.set_routers(randomise_ports=False)
        if self.has_coturn:
            self._start_coturn()

    def lay_cable(self, home):
        self.ip(f"router-{home}", f"link add wan type veth peer name to-{home} "
                                  f"netns {self._namespace('internet')}")

    def addresses(self):
        """The IPv4 addresses of the homes and their routers."""
        listing = "".join(subprocess.check_output([*self.inside(name), "ip", "-4", "address"],
                                                  text=True) for name in self.NAMES[1:])
        return re.findall(r"inet ([\d.]+)/24", listing)

    def rebind(self, home):
        """Its router gets another address, and forgets all mappings. The home sees nothing."""
        self._changes += 1
        old, self.outside[home] = self.outside[home], f"198.51.100.{20 + self._changes}/24"
        self.ip(f"router-{home}", f"address delete {old} dev wan",
                f"address add {self.outside[home]} dev wan", f"route replace default via {SERVER}")

    def move(self, home):
        """As if it had joined another network: other addresses, inside and outside."""
        self.rebind(home)
        network = f"10.{20 + self._changes}.0"
        self.ip(f"router-{home}", "address flush dev lan", f"address add {network}.1/24 dev lan")
        self.ip(home, "address flush dev eth", f"address add {network}.2/24 dev eth",
                f"route add default via {network}.1")

    def set_routers(self, randomise_ports=False, drop_udp=False):
        for router in "router-a", "router-b":
            subprocess.run([*self.inside(router), "nft", "-f", "-"], text=True, check=True,
                           input=RULES % ("fully-random" if randomise_ports else "",
                                          "meta l4proto udp drop;" if drop_udp else ""))

    def _start_coturn(self):
        self.coturn = subprocess.Popen(
            [*self.inside("internet"), "turnserver", "-n", "--listening-ip", SERVER, "--relay-ip",
             SERVER, "--lt-cred-mech", "--user", f"{USER}:{PASSWORD}", "--realm", "test",
             "--no-tls", "--no-dtls", "--no-cli", "--log-file", "stdout",
             "--pidfile", self.folder / "pid", "--db", self.folder / "users"],
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while ":3478" not in subprocess.check_output([*self.inside("internet"), "ss", "-Huln"],
                                                     text=True):
            assert self.coturn.poll() is None, "coturn did not start"
            time.sleep(0.05)
