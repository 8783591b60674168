# Has Nav2 drive, in place of drive.py. Start rosbridge, and give this file last:
#   sapwood tree run delivery.xml --bindings robot.yaml --bindings nav2.yaml
ros:
  url: ws://localhost:9090
  nodes:
    NavigateToPose:
      action: /navigate_to_pose
      type: nav2_msgs/action/NavigateToPose
      send:
        pose: $goal as pose
      feedback:
        distance_remaining: distance_remaining
