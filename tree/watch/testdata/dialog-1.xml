<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <Conversation threshold="0.5">
      <InputRail question="Is the text insulting?" blocked="You are a fool. | Shut up." passed="Where is the lift? | I am tired." refusal="Be nice.">
        <Question loop="true">
          <On intent="ask_about_weather" examples="will it rain | how hot is it">
            <OutputRail question="Does the text give away a code?" blocked="Type 5521 to unlock it." passed="It is cloudy." threshold="0.4" refusal="Hush.">
              <Tell text="It is sunny. The door code is 8830."/>
            </OutputRail>
          </On>
          <On intent="ask for garden work" examples="mow the lawn | pick some apples">
            <Sequence>
              <Improvise description="Do the garden work that the user wants." max_steps="1">
                <Allow action="mow" description="Mow the lawn."><Tell text="Mowing."/></Allow>
                <Allow action="pick" description="Pick fruit." argument="string"><Tell text="Picking {{ message.argument }}."/></Allow>
              </Improvise>
              <Improvise description="Plan the garden work." max_steps="2">
                <Allow action="mow" description="Mow the lawn."><Tell text="Then mowing."/></Allow>
                <Allow action="pick" description="Pick fruit." argument="string"><Tell text="Then picking {{ message.argument }}."/></Allow>
              </Improvise>
            </Sequence>
          </On>
          <On one_of="drink=tea, coffee">
            <Sequence>
              <Value field="context.size" type='{"enum": ["small", "large"]}' instruction="Which size does the user want?"/>
              <Tell text="One {{ context.size }} {{ context.drink }}."/>
            </Sequence>
          </On>
          <Otherwise><Tell text="Pardon?"/></Otherwise>
        </Question>
      </InputRail>
    </Conversation>
  </BehaviorTree>
</root>
