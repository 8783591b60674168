<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <Conversation>
      <Question loop="true">
        <On one_of="drink=tea, coffee">
          <Sequence>
            <Value field="context.size" type='{"enum": ["small", "large"]}' instruction="Which size does the user want?"/>
            <Tell text="One {{ context.size }} {{ context.drink }}."/>
          </Sequence>
        </On>
      </Question>
    </Conversation>
  </BehaviorTree>
</root>
