"""A CARLA 0.9.16 server as its client sees one: msgpack-RPC on one port, and streams on another."""

import os
import socket
import struct
import sys
import threading
import time
from contextlib import suppress

import msgpack
import numpy as np

from tests.standin import town
from tests.standin.sensors import BLUEPRINTS, Sensor

MAPS = ["Town01", "Town03", "Town10HD", "Town10HD_Opt"]  # like the base package, it has no Town07
_SETTINGS = [False, False, [False], True, 0.01, 10, 0.0, True, 3000.0, 2000.0, True]
_WEATHER = [5.0, 0.0, 0.0, 10.0, -1.0, 45.0, 2.0, 0.75, 0.125, 0.0, 1.0, 0.03125, 0.03125, 0.0]
_TYPES = {bool: 1, int: 2, float: 3, str: 4}
_BOX = [[0.0] * 3, [0.0] * 3, [0.0] * 3, 0]
_WORLD_STREAM, _DESTROY, _TRANSFORM = 1, 1, 6


class Server:
    """Methods without an underscore are remote calls."""

    def __init__(self, port):
        self.rpc, self.streams = (socket.create_server(("127.0.0.1", number)) for number in (port, 0))
        self.lock, self.listeners, self.faults = threading.RLock(), {}, {}
        self.frame, self.episode, self.next_id, self.cues, self.loads, self.played = 100, os.getpid(), 10, 0, [], 0
        self._begin("Town10HD_Opt", list(_SETTINGS))

    def _begin(self, name, settings):
        self.map, self.settings, self.weather, self.actors = name, settings, _WEATHER, {}
        self.lights = [[n, [0.0, 0.0, 9.0], 100.0, group, [255, 255, 255], False] for n, group in enumerate((2, 3))]
        self.episode += 1
        town.HIDDEN.clear()

    def _run(self):
        for door, serve in ((self.rpc, self._answer), (self.streams, self._subscribe)):
            threading.Thread(target=self._accept, args=(door, serve), daemon=True).start()
        while True:
            time.sleep(0.002)
            with self.lock:
                if self.cues or (not self.settings[0] and time.monotonic() > self.faults.get("next_s", 0)):
                    self.cues, self.faults["next_s"] = max(self.cues - 1, 0), time.monotonic() + 0.02
                    self._tick()

    def _accept(self, door, serve):
        while True:
            connection = door.accept()[0]
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=serve, args=(connection,), daemon=True).start()

    def _subscribe(self, connection):
        with suppress(OSError, struct.error):
            (stream,) = struct.unpack("<I", connection.recv(4, socket.MSG_WAITALL))
            self.listeners.setdefault(stream, []).append(connection)

    def _answer(self, connection):
        requests = msgpack.Unpacker()
        with suppress(OSError), connection:
            while data := connection.recv(1 << 16):
                requests.feed(data)
                for _, number, name, (_, *arguments) in requests:
                    with self.lock:
                        value = getattr(self, name)(*arguments)
                    result = value if name == "apply_batch" else [[False]] if value is None else [[1, value]]
                    connection.sendall(msgpack.packb([1, number, None, result]))

    def _send(self, stream, kind, frame, pose, payload):
        header = struct.pack("<IQQd6f", 48 + len(payload), kind, frame, frame / 15, *pose[0], *pose[1])
        for connection in list(self.listeners.get(stream, ())):
            try:
                connection.sendall(header)
                connection.sendall(payload)
            except OSError:
                self.listeners[stream].remove(connection)

    def _tick(self):
        self.frame += 1
        step_s, fault = self.settings[2][-1] or 0.02, self._due_fault()
        if fault == "die":
            os._exit(1)
        if fault == "hang":
            time.sleep(self.faults["hang_s"])
        actors = (struct.pack("<IB6f90x", n, 1, *a.pose[0], *a.pose[1]) for n, a in self.actors.items())
        snapshot = struct.pack("<Qdf3iI", self.episode, 0, step_s, 0, 0, 0, 0) + b"".join(actors)
        self._send(_WORLD_STREAM, 17, self.frame, _BOX, snapshot)
        for number, sensor in self.actors.items():
            if not self.listeners.get(number) or (fault == "drop" and sensor.kind.endswith("rgb")):
                continue
            before = sensor.last[1]
            payload = sensor.measure(step_s, self.weather, self.lights[0][5], self.faults)
            if "late" in self.faults and before:  # the frame before comes once more, ahead of this one
                self._send(number, sensor.type, self.frame - 1, sensor.pose, before)
            stale = "stale" in self.faults and "camera" in sensor.kind and before
            self._send(number, sensor.type, self.frame, sensor.pose, before if stale else payload)

    def _due_fault(self):
        """`strike` is a fault that comes once, in the tick that is `after` ticks with a full-sized picture."""
        if "strike" in self.faults and any(a.set.get("image_size_x", 0) > 100 for a in self.actors.values()):
            self.faults["after"] -= 1
            if self.faults["after"] < 0:
                self.played += 1
                return self.faults.pop("strike")
        return None

    def _token(self, stream):
        return struct.pack("<IHBB16x", stream, self.streams.getsockname()[1], 1, 0)

    def _actor(self, number):
        return [number, 0, self.actors[number].description, _BOX, b"", self._token(number)]

    def standin_faults(self, faults):
        self.faults = faults

    def standin_state(self):
        kinds = [actor.kind for actor in self.actors.values()]
        found = {"settings": self.settings, "weather": self.weather, "lights": self.lights, "actors": kinds}
        found["hidden"] = sorted(town.HIDDEN)
        return {"found": found, "loads": self.loads, "played": self.played}

    def version(self):
        return self.faults.get("version", "0.9.16")

    def get_episode_info(self):
        return [self.episode, [self._token(_WORLD_STREAM)]]

    def get_sensor_token(self, stream):
        return [self._token(stream)]

    def get_episode_settings(self):
        return self.settings

    def set_episode_settings(self, settings):
        self.settings = settings
        return self.frame

    def tick_cue(self):
        self.cues += 1
        return self.frame + self.cues

    def get_required_files(self, folder):
        return []

    def get_available_maps(self):
        return [f"/Game/Carla/Maps/{name}" for name in MAPS]

    def get_map_info(self):
        return [f"Carla/Maps/{self.map}", []]

    def get_map_data(self):
        return town.OPENDRIVE

    def load_new_episode(self, name, reset, layers):
        self.loads.append(name)
        self._begin(name, list(_SETTINGS) if reset else self.settings)

    def get_all_level_BBs(self, tag):
        spans = [np.array(box[1:3], float) for box in town.BOXES if box[0] == tag]
        return [[span.mean(axis=0).tolist(), (np.ptp(span, axis=0) / 2).tolist(), [0.0] * 3, 0] for span in spans]

    def get_environment_objects(self, tag):
        numbers = [number for number, box in enumerate(town.BOXES) if box[0] == tag]
        pairs = zip(numbers, self.get_all_level_BBs(tag), strict=True)
        return [[[box[0], box[2]], box, number, f"box_{number}", tag] for number, box in pairs]

    def enable_environment_objects(self, numbers, enable):
        (town.HIDDEN.difference_update if enable else town.HIDDEN.update)(numbers)

    def get_weather_parameters(self):
        return self.weather

    def set_weather_parameters(self, weather):
        self.weather = weather

    def query_lights_state(self, client):
        return self.lights

    def update_lights_state(self, client, lights, discard):
        for light in lights:
            self.lights[light[0]][5] = light[5]

    def get_actor_definitions(self):
        return [
            [
                uid,
                name,
                name.replace(".", ","),
                [[k, _TYPES[type(v)], str(v), [], True, False] for k, v in keys.items()],
            ]
            for uid, (name, (_, keys)) in enumerate(BLUEPRINTS.items(), start=1)
        ]

    def spawn_actor(self, description, pose):
        self.next_id += 1
        self.actors[self.next_id] = Sensor(description, pose)
        return self._actor(self.next_id)

    def get_actors_by_id(self, numbers):
        return [self._actor(number) for number in numbers if number in self.actors]

    def get_actor_bounding_box(self, number):
        return _BOX

    def destroy_actor(self, number):
        for connection in self.listeners.pop(number, ()):
            connection.close()
        return self.actors.pop(number, None) is not None

    def apply_batch(self, commands, tick):
        return [self._command(index, *fields) for ((index, fields),) in commands]

    def _command(self, index, number, pose=None):
        if number not in self.actors:
            return [[0, ["no such actor"]]]
        if index == _DESTROY:
            self.destroy_actor(number)
        elif index == _TRANSFORM and "stuck" not in self.faults:
            self.actors[number].pose = pose
        return [[1, number]]


if __name__ == "__main__":
    server = Server(int(sys.argv[1]))
    print(server.rpc.getsockname()[1], flush=True)
    threading.Thread(target=server._run, daemon=True).start()
    sys.stdin.read()  # so that it ends with the process that started it
    os._exit(0)
