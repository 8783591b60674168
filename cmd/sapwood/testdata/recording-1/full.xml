<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <Conversation instructions="Be brief.">
      <Question loop="true"><Otherwise><Reply max_tokens="8"/></Otherwise></Question>
    </Conversation>
  </BehaviorTree>
</root>
