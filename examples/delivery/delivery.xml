<?xml version="1.0" encoding="UTF-8"?>
<!-- A delivery robot that takes orders. docs/robot.md explains it, and robot.yaml says how to run it. -->
<root BTCPP_format="4" main_tree_to_execute="Delivery">
  <BehaviorTree ID="Delivery">
    <!-- The battery is read on every tick, beside the conversation. -->
    <Parallel success_count="1" failure_count="1">
      <KeepRunningUntilFailure><Battery percent="{battery}"/></KeepRunningUntilFailure>
      <Conversation>
        <Question name="order" loop="true" stay_on_last="true" prompts="I deliver to the lab, the pharmacy and the ward. | What next?">
          <On intent="stop moving" examples="stop | halt | wait | hold it right there | don't move" preempt="true">
            <Tell text="Stopped."/>
          </On>

          <On intent="deliver something" examples="take this to the lab | bring these to the pharmacy | this goes to the ward"
              one_of="place=lab/laboratory, pharmacy, ward">
            <SubTree ID="Deliver"/>
          </On>

          <!-- A correction pre-empts too, so the robot stands still while it asks. -->
          <On intent="correct the destination" examples="no, the pharmacy | sorry, I meant the ward | take it to the lab instead"
              one_of="place=lab/laboratory, pharmacy, ward" preempt="true">
            <Fallback>
              <Question name="confirm" prompts="To the {{ context.place }} instead?">
                <On intent="yes" examples="yes | that's right"><SubTree ID="Deliver"/></On>
                <On intent="no" examples="no | that's wrong"><AlwaysFailure/></On>
              </Question>
              <Tell text="Then I'll wait here."/>
            </Fallback>
          </On>

          <On intent="go back to the dock" examples="go and recharge | go home | you can go now">
            <Sequence>
              <Tell text="Going to the dock."/>
              <Fallback>
                <Sequence>
                  <SubTree ID="Trip" place="dock"/>
                  <Tell text="Docked."/>
                </Sequence>
                <Tell text="I could not get to the dock."/>
              </Fallback>
            </Sequence>
          </On>

          <On intent="ask about the battery" examples="how is your battery | how much charge is left">
            <Tell text="{% if volatile.battery %}I have {{ volatile.battery }} percent.{% else %}I cannot tell yet.{% end %}"/>
          </On>

          <OnUnsure><Tell text="Did you mean: {{ context.guess }}?"/></OnUnsure>
          <Helper><Tell text="Sorry? Say, for example: take this to the lab."/></Helper>
        </Question>
      </Conversation>
    </Parallel>
  </BehaviorTree>

  <BehaviorTree ID="Deliver">
    <Fallback>
      <Sequence>
        <!-- A volatile field is a blackboard entry, which is what a robot's own nodes read. -->
        <SetField field="volatile.place" value="context.place"/>
        <Lift to="0.3" height="{tray}"/>
        <Tell text="Taking it to the {{ context.place }}."/>
        <SubTree ID="Trip" place="{place}"/>
        <Lift to="0" height="{tray}"/>
        <Tell text="Delivered to the {{ context.place }}."/>
      </Sequence>
      <Tell text="I could not deliver to the {{ context.place }}."/>
    </Fallback>
  </BehaviorTree>

  <BehaviorTree ID="Trip">
    <Sequence>
      <Locate place="{place}" pose="{goal}"/>
      <ReactiveSequence>
        <BumperClear/>
        <NavigateToPose goal="{goal}" distance_remaining="{distance}"/>
      </ReactiveSequence>
    </Sequence>
  </BehaviorTree>

  <TreeNodesModel>
    <Action ID="Lift">
      <input_port name="to" type="double">The tray's height, in metres.</input_port>
      <output_port name="height" type="double">Where the tray is.</output_port>
    </Action>
    <Action ID="Locate">
      <input_port name="place" type="std::string">A place's name.</input_port>
      <output_port name="pose" type="geometry_msgs::msg::PoseStamped">Where that is on the map.</output_port>
    </Action>
    <Action ID="NavigateToPose">
      <input_port name="goal" type="geometry_msgs::msg::PoseStamped">Where to go.</input_port>
      <output_port name="distance_remaining" type="double">Metres.</output_port>
    </Action>
    <Condition ID="BumperClear"/>
    <Condition ID="Battery">
      <output_port name="percent" type="int">The charge that is left.</output_port>
    </Condition>
  </TreeNodesModel>
</root>
