"""rtkit.py ADDRESS FILE: RealtimeKit's interface on that bus. It grants nothing, but notes in the
file each request's thread name, priority and hard RLIMIT_RTTIME."""
import re
import sys
import time
from pathlib import Path

import dbus.service
from dbus.mainloop.glib import DBusGMainLoop
from gi.repository import GLib

NAME = "org.freedesktop.RealtimeKit1"


class RealtimeKit(dbus.service.Object):
    @dbus.service.method(NAME, in_signature="tu")
    def MakeThreadRealtime(self, thread, priority):
        task = Path(f"/proc/{thread:d}")
        while (name := (task / "comm").read_text().strip()) == "svoice":  # it asks, then is named
            time.sleep(0.01)
        limit = re.search(r"realtime timeout +\S+ +(\S+)", (task / "limits").read_text())[1]
        with open(sys.argv[2], "a") as requests:
            print(name, int(priority), limit, file=requests)


bus = dbus.bus.BusConnection(sys.argv[1], mainloop=DBusGMainLoop())
service = RealtimeKit(dbus.service.BusName(NAME, bus), "/org/freedesktop/RealtimeKit1")
print("ready", flush=True)
GLib.MainLoop().run()
