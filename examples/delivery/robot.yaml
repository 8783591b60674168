# The robot's own nodes, as programs. This needs no ROS and no hardware:
#   sapwood tree run delivery.xml --bindings robot.yaml
programs:
  Lift: ./lift.py
  Locate: ./locate.py
  NavigateToPose: ./drive.py
  BumperClear:
    condition: ./bumper.py
  Battery:
    sensor: ./battery.py
