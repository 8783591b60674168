"""Has roslibpy do at the given port what TestFullFramesAreThoseOfRoslibpy has Sapwood do."""

import sys
import threading

import roslibpy

ros = roslibpy.Ros("127.0.0.1", int(sys.argv[1]))
ros.run()

heard = threading.Event()
battery = roslibpy.Topic(
    ros, "/battery", "std_msgs/msg/Float32", throttle_rate=50, queue_length=1
)
battery.subscribe(lambda _: heard.set())
assert heard.wait(30)

roslibpy.Topic(ros, "/say", "std_msgs/msg/String").publish(
    roslibpy.Message({"data": 'é "so"'})
)
response = roslibpy.Service(ros, "/set", "std_srvs/srv/SetBool").call(
    roslibpy.ServiceRequest({"data": True}), timeout=30
)
assert response["success"]

moving = threading.Event()
ended = threading.Event()
drive = roslibpy.ActionClient(ros, "/drive", "robot_msgs/action/Drive")
goal = drive.send_goal(
    roslibpy.Goal({"speed": 0.5}),
    lambda _: ended.set(),
    lambda _: moving.set(),
    lambda _: ended.set(),
)
assert moving.wait(30)
drive.cancel_goal(goal)
assert ended.wait(30)
ros.terminate()
